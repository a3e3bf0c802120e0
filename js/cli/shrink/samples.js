// Made-up inputs that reach much of a model: tokens from all of its table, and words that it knows.
import { batchSizeOf, inputShapesOf } from '../flags.js';
import { knownSize } from '../read/rows.js';
import { inputError, shapeText } from '../terminal.js';

/** @typedef {import('../flags.js').Model} Model */
/** @typedef {import('../../index.js').Layer} Layer */

const ROWS = 8;
const SIDE_OF_PICTURE = '128';
const LENGTH_OF_SEQUENCE = '32';
const WORDS_IN_TEXT = 12;
const MOST_VALUES = 2 ** 25;

/** Spread evenly over [0, 1), and the same on every run. @param {number} at */
const spread = (at) => ((at + 1) * 0.6180339887) % 1;

/** @param {readonly Layer[]} layers @returns {Layer[]} */
const leavesOf = (layers) =>
  layers.flatMap((layer) => (layer.layers ? leavesOf(layer.layers) : [layer]));

/**
 * How to make a value of the input from its position.
 * @param {Model['inputs'][number]} input
 * @param {Layer[]} layers
 * @returns {(at: number) => number | string}
 */
function valuesFor({ name, dtype }, layers) {
  const readsInput = (/** @type {Layer} */ layer) => layer.inputs.some((x) => x.name === name);
  const reader = layers.find((layer) => layer.className !== 'InputLayer' && readsInput(layer));
  const { vocabulary, input_dim: rows } = reader?.getConfig() ?? {};
  if (Array.isArray(vocabulary) && vocabulary.length) {
    const word = (/** @type {number} */ at) =>
      vocabulary[Math.floor(spread(at) * vocabulary.length)];
    if (reader?.className !== 'TextVectorization') return word;
    return (at) =>
      Array.from({ length: WORDS_IN_TEXT }, (_, i) => word(at * WORDS_IN_TEXT + i)).join(' ');
  }
  if (dtype === 'string') return () => 'the quick brown fox';
  if (reader?.className === 'Embedding') return (at) => Math.floor(spread(at) * rows);
  if (dtype === 'float32') return spread;
  return (at) => Math.floor(spread(at) * (dtype === 'uint8' ? 256 : 2));
}

/**
 * @param {Model} model
 * @param {import('../flags.js').Flags} flags
 */
export function sampleInputs(model, flags) {
  const hasPictures = model.inputs.some(({ shape }) => shape.length === 4);
  const shapes = inputShapesOf(model, {
    'batch-size': String(batchSizeOf(model, flags, ROWS)),
    size: flags.size ?? (hasPictures ? SIDE_OF_PICTURE : LENGTH_OF_SEQUENCE),
  });
  const layers = leavesOf(model.layers);
  return shapes.map((shape, at) => {
    const length = knownSize(shape);
    if (length > MOST_VALUES) throw inputError(`An input of ${shapeText(shape)} is too large.`);
    const valueAt = valuesFor(model.inputs[at], layers);
    return { shape, data: Array.from({ length }, (_, index) => valueAt(index + 1000 * at)) };
  });
}
