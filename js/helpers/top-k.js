import { KerasmError } from '../engine/errors.js';

/** @typedef {ArrayLike<number> | ArrayLike<bigint>} Scores */
/** @typedef {{index: number, value: number}} Ranked */

/**
 * Higher values come first, then lower indices; NaN comes last.
 * @param {Ranked} a
 * @param {Ranked} b
 */
const byRank = (a, b) =>
  Number(Number.isNaN(a.value)) - Number(Number.isNaN(b.value)) ||
  b.value - a.value ||
  a.index - b.index;

/**
 * Keeps candidates until there are twice too many, so a long row is never sorted whole.
 * @param {Scores} data
 * @param {number} start
 * @param {number} width
 * @param {number} k
 */
function bestOfRow(data, start, width, k) {
  /** @type {Ranked[]} */
  let best = [];
  let cutoff = Number.NaN;
  for (let index = 0; index < width; index++) {
    const value = Number(data[start + index]);
    if (value <= cutoff) continue;
    if (best.push({ index, value }) < 2 * k) continue;
    best = best.sort(byRank).slice(0, k);
    cutoff = best[k - 1].value;
  }
  return best.sort(byRank).slice(0, k);
}

/**
 * The `k` highest values along a tensor's last axis: one list for each row, best first.
 * @param {{data: Scores | string[], shape: readonly number[]} | Scores} tensor A bare array is one row.
 * @param {number} [k]
 * @returns {{index: number, value: number}[][]}
 */
export function topK(tensor, k = 5) {
  if (!Number.isInteger(k) || k < 1) {
    throw new KerasmError('bad-argument', `k must be an integer of at least 1, not ${String(k)}.`);
  }
  const { data = tensor, shape = [data?.length] } = /** @type {any} */ (tensor) ?? {};
  const count = Array.isArray(shape) ? shape.reduce((product, size) => product * size, 1) : -1;
  if (data?.length !== count || (count && !['number', 'bigint'].includes(typeof data[0]))) {
    throw new KerasmError(
      'bad-argument',
      'topK takes one tensor of numbers, as {data, shape} with a value for each position.',
    );
  }
  const width = shape.at(-1) ?? 1;
  return Array.from({ length: count && count / width }, (_, row) =>
    bestOfRow(data, row * width, width, k),
  );
}
