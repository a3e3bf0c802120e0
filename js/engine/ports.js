// Copying tensors into and out of a run, whichever back end computes it.
import { ARRAYS, DTYPES, STRING } from './dtypes.js';
import { ARRAY, RUN, SHAPE } from './layout.js';
import { hostRefusal } from './refusals.js';
import { copyStrings, readStrings } from './strings.js';

/** @typedef {import('./engine.js').Engine} Engine */
/** @typedef {import('./dtypes.js').Tensor} Tensor */

/**
 * A `km_array`: a tensor in wasm memory.
 * @typedef {{address: number, dtype: number, shape: number[], count: number}} Port
 */

/**
 * @param {Engine} engine
 * @param {number} run
 * @param {number} arraysOffset
 * @param {number} countOffset
 * @returns {Port[]}
 */
export function portsOf(engine, run, arraysOffset, countOffset) {
  const members = engine.ints(run, RUN.size);
  return Array.from({ length: members[countOffset] }, (_, index) => {
    const array = engine.ints(members[arraysOffset] + 4 * ARRAY.size * index, ARRAY.size);
    const dims = ARRAY.shape + SHAPE.dims;
    const shape = [...array.subarray(dims, dims + array[ARRAY.shape + SHAPE.rank])];
    const count = shape.reduce((product, size) => product * size, 1);
    return { address: array[ARRAY.data] >>> 0, dtype: array[ARRAY.dtype], shape, count };
  });
}

/**
 * @param {Engine} engine
 * @param {Port} port
 */
export function viewOf(engine, port) {
  let view = engine.views.get(port);
  // Growing memory empties the old views.
  if (!view?.length) {
    const buffer = /** @type {ArrayBuffer} */ (engine.bytes().buffer);
    view = new ARRAYS[port.dtype](buffer, port.address, port.count);
    engine.views.set(port, view);
  }
  return view;
}

/**
 * Copies in the feeds or, with a `batch`, their slice from `row` on.
 * @param {Engine} engine
 * @param {Port[]} ports
 * @param {import('./feeds.js').Feed[]} feeds
 * @param {number} batch
 * @param {number} row
 * @param {number[]} blocks Gains the memory that strings take, for the caller to free.
 */
export function writeInputs(engine, ports, feeds, batch, row, blocks) {
  let at = 0;
  for (const { data, dtype, coordinates } of feeds) {
    const parts = coordinates ? [coordinates, data, [data.length]] : [data];
    if (batch) {
      const start = (data.length / batch) * row;
      const end = start + ports[at].count;
      parts[0] = data.subarray?.(start, end) ?? data.slice(start, end);
    }
    if (dtype === STRING) parts[0] = copyStrings(engine, parts[0], blocks);
    for (const part of parts) viewOf(engine, ports[at++]).set(part);
  }
}

/**
 * @param {Engine} engine
 * @param {Port} port
 * @returns {Tensor}
 */
export function readOutput(engine, port) {
  const { dtype, shape } = port;
  try {
    const view = viewOf(engine, port);
    const data = dtype === STRING ? readStrings(engine, view) : view.slice();
    return { data, shape: shape.slice(), dtype: DTYPES[dtype] };
  } catch (cause) {
    throw hostRefusal(cause, `an output of shape [${shape}]`);
  }
}

/**
 * Adds the outputs of the slice from `row` on to those of the whole batch, which the first one makes.
 * @param {Tensor[]} wholes
 * @param {Tensor[]} slices
 * @param {number} batch
 * @param {number} row
 */
export function addSlices(wholes, slices, batch, row) {
  slices.forEach((/** @type {any} */ { data, shape: [rows, ...rest], dtype }, index) => {
    const shape = [batch, ...rest];
    const width = data.length / rows;
    try {
      wholes[index] ??= { data: new data.constructor(width * batch), shape, dtype };
    } catch (cause) {
      throw hostRefusal(cause, `an output of shape [${shape}]`);
    }
    const whole = /** @type {any} */ (wholes[index].data);
    if (whole.set) whole.set(data, width * row);
    else for (const [at, text] of data.entries()) whole[width * row + at] = text;
  });
}
