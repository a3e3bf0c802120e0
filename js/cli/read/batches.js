// Rows pass from the readers in blocks, since a promise for each row would cost more than the row.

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

/** A resized picture has fractions, which are cut off as in a cast. @param {any} value */
const toBigInt = (value) => BigInt(typeof value === 'number' ? Math.trunc(value) : value);

/**
 * The same rows in the arrays that `predict` is given.
 * @param {Block} block
 * @param {readonly Input[]} inputs
 * @returns {Block}
 */
function converted(block, inputs) {
  const tensors = block.tensors.map(({ data, shape }, index) => {
    const { dtype } = inputs[index];
    if (dtype === 'string') return { data, shape };
    if (dtype === 'int64') return { data: BigInt64Array.from(data, toBigInt), shape };
    return { data: new (dtype === 'float32' ? Float32Array : Float64Array)(data), shape };
  });
  return { ...block, tensors };
}

/** @param {any[]} parts Arrays of one type. */
function joined(parts) {
  if (parts.length === 1) return parts[0];
  if (Array.isArray(parts[0])) return parts.flat();
  const whole = new parts[0].constructor(parts.reduce((sum, { length }) => sum + length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

/**
 * @param {Block[]} blocks
 * @returns {Block}
 */
function joinedBlocks(blocks) {
  const [{ tensors, ids }] = blocks;
  return {
    count: blocks.reduce((sum, { count }) => sum + count, 0),
    tensors: tensors.map(({ shape }, index) => ({
      shape,
      data: joined(blocks.map((block) => block.tensors[index].data)),
    })),
    ids: ids && { name: ids.name, data: joined(blocks.map((block) => block.ids?.data)) },
  };
}

/** @param {Block} block */
const batchOf = ({ count, tensors, ids }) => ({
  tensors: tensors.map(({ data, shape }) => ({ data, shape: [count, ...shape] })),
  ids: ids && { ...ids, shape: [count], dtype: 'string' },
});

/**
 * Gives the batches that each block completes, in a list.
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
    rows = 0;
    return batchOf(joinedBlocks(waiting.splice(0)));
  };
  for await (const given of blocks) {
    const block = converted(given, inputs);
    const batches = rows && !areAlike(waiting[0], block) ? [takeBatch()] : [];
    for (let done = 0; done < block.count; ) {
      const part = rowsIn(block, done, Math.min(block.count - done, size - rows));
      done += part.count;
      if (part.count === size) {
        batches.push(batchOf(part));
        continue;
      }
      waiting.push(part);
      rows += part.count;
      if (rows === size) batches.push(takeBatch());
    }
    if (batches.length) yield batches;
  }
  if (rows) yield [takeBatch()];
}
