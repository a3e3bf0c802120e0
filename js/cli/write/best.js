// The best classes of each row, in place of all its scores.
import { topK } from '../../top-k.js';
import { toCount } from '../flags.js';
import { readLabels } from '../read/labels.js';
import { inputError, plural, quote, shapeText, usageError } from '../terminal.js';

/** @typedef {import('./formats.js').Result} Result */

/**
 * A score for each class. One probability, as from a sigmoid, is that of the second of two.
 * @param {Result[]} results
 */
function scoresOf([{ name, data, shape, dtype }, ...others]) {
  if (others.length)
    throw usageError('--top and --labels rank one output: choose it with --layer.');
  const [rows] = shape;
  const classes = data.length / rows;
  if (!dtype.includes('float') || !(classes === 1 || shape.includes(classes, 1))) {
    throw inputError(
      `The output ${quote(name)} is ${dtype} ${shapeText(shape)}, not a score for each class.`,
    );
  }
  if (classes > 1) return { data, shape: [rows, classes] };
  if (data.some((/** @type {number} */ score) => score < 0 || score > 1)) {
    throw inputError(
      `The output ${quote(name)} is one number that is no probability, so it has no classes.`,
    );
  }
  return {
    data: Float32Array.from([...data].flatMap((score) => [1 - score, score])),
    shape: [rows, 2],
  };
}

/**
 * @param {import('../flags.js').Flags} flags
 * @returns {Promise<(results: Result[]) => Result[]>} What --top and --labels make of a batch.
 */
export async function bestClasses(flags) {
  if (flags.top === undefined && flags.labels === undefined) return (results) => results;
  const count = toCount('top', flags.top ?? '5');
  const labels = flags.labels === undefined ? undefined : await readLabels(flags);
  return (results) => {
    const scores = scoresOf(results);
    const [rows, classes] = scores.shape;
    if (labels && labels.length !== classes) {
      const ends = `from ${quote(labels[0])} to ${quote(labels.at(-1))}`;
      throw inputError(
        `${flags.labels} has ${plural(labels.length, 'label')}, ${ends}, but the model has ${classes} classes.`,
      );
    }
    const best = topK(scores, count).flat();
    const shape = [rows, best.length / rows];
    const names = labels
      ? { name: 'label', dtype: 'string', data: best.map(({ index }) => labels[index]) }
      : { name: 'class', dtype: 'int32', data: best.map(({ index }) => index) };
    return [
      { ...names, shape },
      { name: 'score', dtype: 'float32', data: best.map(({ value }) => value), shape },
    ];
  };
}
