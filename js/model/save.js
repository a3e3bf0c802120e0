// Puts together the .keras file that src/api/save.c gives in pieces.
import { checkOptions } from '../engine/options.js';
import { hostRefusal } from '../engine/refusals.js';
import { loadModel } from '../load/load-model.js';
import { handles } from './owner.js';
import { getWeights } from './weights.js';

/** @typedef {import('./owner.js').Owner} Owner */

/**
 * @typedef {object} SaveOptions
 * @property {'float32' | 'float16' | 'int8'} [precision] Of the large weights; by default float32.
 *   Only kerasm reads int8.
 */

/**
 * A model that Keras could not run is still saved, for kerasm alone.
 * @param {Owner} owner
 * @param {string} precision
 * @returns {number}
 */
function begin(owner, precision) {
  const attempt = (/** @type {boolean} */ forKeras) =>
    owner.engine.withCopy(precision, (text) => owner.call('km_saving_begin', text, forKeras));
  try {
    return attempt(true);
  } catch (thrown) {
    const { code, message } = /** @type {any} */ (thrown);
    if (code !== 'unsupported') throw thrown;
    const saving = attempt(false);
    console.warn(`kerasm: Keras will not open this file. ${message}`);
    return saving;
  }
}

/**
 * @param {Owner} owner
 * @param {string} precision
 */
function fileOf(owner, precision) {
  const { engine } = owner;
  const saving = begin(owner, precision);
  try {
    let file = new Uint8Array();
    for (;;) {
      const piece = engine.call('km_saving_next', saving);
      if (!piece) return file;
      const [start, size, offset, fileSize] = Uint32Array.from(engine.ints(piece, 4));
      if (!file.length) file = new Uint8Array(fileSize);
      file.set(engine.bytes().subarray(start, start + size), offset);
    }
  } catch (cause) {
    throw hostRefusal(cause, 'the saved file');
  } finally {
    engine.call('km_saving_end', saving);
  }
}

/**
 * The core module cannot save, so its model is copied into the full one.
 * @param {Owner} owner
 */
function copyInFullModule(owner) {
  const config = owner.engine.encode(
    owner.engine.takeText(owner.call('km_model_to_json', 0, false)),
  );
  return loadModel(config, {
    customObjects: {}, // Only the full module takes these.
    weights: getWeights(owner, 0),
    wasm: owner.engine.locate,
  });
}

/**
 * @param {Owner} owner
 * @param {SaveOptions} [options]
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
export async function save(owner, options) {
  checkOptions('save', options, ['precision']);
  const { precision = 'float32' } = options ?? {};
  owner.check();
  if (owner.engine.exports.km_saving_begin) return fileOf(owner, String(precision));
  const copy = await copyInFullModule(owner);
  try {
    return fileOf(/** @type {any} */ (handles.get(copy)).owner, String(precision));
  } finally {
    copy.dispose();
  }
}
