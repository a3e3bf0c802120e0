// Makes models with compressed weights, without Python.
import { loadModel } from '../js/index.js';

/** @typedef {import('../js/index.js').Model} Model */

/**
 * The options that make Keras's Dense, EinsumDense and embeddings quantised.
 * @param {'int8' | 'int4'} mode
 * @param {object} [config] As in Keras's `quantization_config`.
 */
export const quantised = (mode, config) => ({
  dtype: `${mode}_from_float32`,
  ...(config && { quantization_config: { config } }),
});

/**
 * Fills a quantised model's levels, scales and zero points at random, and its blocks in order.
 * @param {Model} model
 * @param {number} [blockSize]
 */
export function fillLevels(model, blockSize = 0) {
  let state = 1;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return state;
  };
  const weights = model.getWeights();
  for (const { path, data, dtype } of weights) {
    const values = /** @type {Float32Array} */ (data);
    const scale = () => (blockSize ? 0.005 : 3000) * (1 + next() / 2 ** 33);
    /** @type {((at: number) => number) | false} */
    const fill =
      (path.endsWith('g_idx') && ((at) => Math.floor(at / blockSize))) ||
      (path.endsWith('_zero') && (() => next() >> 30)) ||
      (/(kernel|embeddings)_scale$/.test(path) && scale) ||
      (dtype === 'int8' && (() => next() >> 24));
    for (let at = 0; fill && at < values.length; at++) values[at] = fill(at);
  }
  model.setWeights(weights);
  return model;
}

/** How HDF5 describes each: the bits of its exponent and fraction, and the exponent's bias. */
const FLOAT16_TYPE = Buffer.of(0, 0, 16, 0, 10, 5, 0, 10, 15, 0, 0, 0);
const BFLOAT16_TYPE = Buffer.of(0, 0, 16, 0, 7, 8, 0, 7, 127, 0, 0, 0);

const FLOAT16_OF_BITS = Float32Array.from({ length: 1 << 16 }, (_, bits) => {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const size = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return bits >> 15 ? -size : size;
});

/**
 * A file of weights with the kernels cut to bfloat16, which `save` does not offer. So each becomes
 * the float16 of the same bits, which spoils `model`, and the file's types are then changed.
 * @param {Model} model
 */
export async function bfloat16Weights(model) {
  const weights = model.getWeights();
  for (const { data } of weights.filter(({ shape }) => shape.length > 1)) {
    const values = /** @type {Float32Array} */ (data);
    const halves = new Uint16Array(values.buffer);
    for (let at = 0; at < values.length; at++) values[at] = FLOAT16_OF_BITS[halves[2 * at + 1]];
  }
  model.setWeights(weights);
  const { buffer, byteOffset, length } = await model.save({ precision: 'float16' });
  const archive = Buffer.from(buffer, byteOffset, length);
  const file = archive.subarray(archive.indexOf('\x89HDF', 0, 'latin1'));
  for (let at = file.indexOf(FLOAT16_TYPE); at >= 0; at = file.indexOf(FLOAT16_TYPE, at))
    file.set(BFLOAT16_TYPE, at);
  return file;
}

/** @typedef {(options?: object) => Promise<Model>} Build The options are for layers with a kernel. */
/** @typedef {(build: Build, threads?: number) => Promise<Model>} Encode */

/**
 * @param {(floats: Model, threads?: number) => Promise<Model>} copy
 * @returns {Encode}
 */
const fromFloats = (copy) => async (build, threads) => {
  const floats = await build();
  return copy(floats, threads).finally(() => floats.dispose());
};

/** @param {'float16' | 'int8'} precision */
const saved = (precision) =>
  fromFloats(async (floats, threads) => loadModel(await floats.save({ precision }), { threads }));

const INT4_BLOCK = 128;

/** @type {Record<string, Encode>} */
export const ENCODINGS = {
  float32: (build) => build(),
  float16: saved('float16'),
  bfloat16: fromFloats(async (floats, threads) =>
    loadModel(floats.toJSON(), { threads, weights: await bfloat16Weights(floats) }),
  ),
  int8: saved('int8'),
  'keras-int8': async (build) => fillLevels(await build(quantised('int8'))),
  'keras-int4': async (build) =>
    fillLevels(await build(quantised('int4', { block_size: INT4_BLOCK })), INT4_BLOCK),
};
