// Rows pass from the readers in blocks, since a promise for each row would cost more than the row.
import { knownSize } from './rows.js';

/** @typedef {import('./rows.js').Input} Input */
/** @typedef {import('./rows.js').Tensor} Tensor */

/**
 * Rows of one shape.
 * @typedef {object} Block
 * @property {number} count
 * @property {Tensor[]} tensors For each input, the values of all the rows and the shape of one.
 * @property {{name: string, data: string[]}} [ids] What names each row, and its column's name.
 */

/**
 * @param {Block} first
 * @param {Block} second
 */
const areAlike = (first, second) =>
  first.tensors.every(({ shape }, index) => {
    const other = second.tensors[index].shape;
    return shape.length === other.length && shape.every((size, axis) => size === other[axis]);
  });

/**
 * Reads a row from each item. The rows before a faulty one are given before its error is thrown.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => Block} toRow Of plain arrays, which it gives away.
 */
export function* inBlocks(items, toRow) {
  /** @type {Block | undefined} */
  let block;
  try {
    for (const item of items) {
      const row = toRow(item);
      if (block && areAlike(block, row)) {
        append(block, row);
        continue;
      }
      if (block) yield block;
      block = row;
    }
  } catch (error) {
    if (block) yield block;
    throw error;
  }
  if (block) yield block;
}

/**
 * @param {Block} block
 * @param {Block} row
 */
function append(block, { tensors, ids }) {
  block.count++;
  if (ids) block.ids?.data.push(ids.data[0]);
  block.tensors.forEach(({ data }, index) => {
    for (const value of tensors[index].data) data.push(value);
  });
}

/**
 * @param {Block} block
 * @param {number} start
 * @param {number} count
 * @returns {Block}
 */
export function rowsIn(block, start, count) {
  if (count === block.count) return block;
  const tensors = block.tensors.map(({ data, shape }) => {
    const width = data.length / block.count;
    const [from, to] = [start * width, (start + count) * width];
    return { data: data.subarray?.(from, to) ?? data.slice(from, to), shape };
  });
  const ids = block.ids && { ...block.ids, data: block.ids.data.slice(start, start + count) };
  return { count, tensors, ids };
}

/**
 * @param {any[]} parts
 * @param {number} length
 * @param {string} dtype
 */
function joined(parts, length, dtype) {
  if (dtype === 'string') return parts.flat();
  const Type = { float32: Float32Array, int64: BigInt64Array }[dtype] ?? Float64Array;
  if (parts.length === 1 && parts[0] instanceof Type) return parts[0];
  /** @type {any} */
  const data = new Type(length);
  let at = 0;
  for (const part of parts) {
    data.set(dtype === 'int64' ? Array.from(part, BigInt) : part, at);
    at += part.length;
  }
  return data;
}

/**
 * @param {Block[]} blocks
 * @param {number} rows In all of them.
 * @param {readonly Input[]} inputs
 */
function batchOf(blocks, rows, inputs) {
  const tensors = inputs.map(({ dtype }, index) => {
    const shape = [rows, ...blocks[0].tensors[index].shape];
    const parts = blocks.map((block) => block.tensors[index].data);
    return { shape, data: joined(parts, knownSize(shape), dtype) };
  });
  const ids = blocks[0].ids && {
    name: blocks[0].ids.name,
    data: blocks.flatMap((block) => block.ids?.data),
    shape: [rows],
    dtype: 'string',
  };
  return { tensors, ids };
}

/**
 * A batch also ends where the rows change shape.
 * @param {AsyncIterable<Block>} blocks
 * @param {readonly Input[]} inputs
 * @param {number} size
 */
export async function* inBatches(blocks, inputs, size) {
  /** @type {Block[]} */
  const waiting = [];
  let rows = 0;
  const takeBatch = () => {
    const batch = batchOf(waiting.splice(0), rows, inputs);
    rows = 0;
    return batch;
  };
  for await (const block of blocks) {
    if (rows && !areAlike(waiting[0], block)) yield takeBatch();
    for (let done = 0; done < block.count; ) {
      const count = Math.min(block.count - done, size - rows);
      waiting.push(rowsIn(block, done, count));
      done += count;
      rows += count;
      if (rows === size) yield takeBatch();
    }
  }
  if (rows) yield takeBatch();
}
