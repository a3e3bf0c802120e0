// Each engine as a function from a TensorFlow.js graph model to one that runs its case's first input.
import { loadKerasm, loadTfjs, readBytes, readJson } from './engines.js';

/** @typedef {{data: any, shape: number[], dtype: string}} Tensor */

/** @type {Record<string, any>} */
const ARRAYS = { float32: Float32Array, int32: Int32Array, uint8: Uint8Array };

/** @param {any} stored A tensor as a case records it. @returns {Tensor} */
function decode({ dtype, shape, values, base64, noise }) {
  if (noise) {
    // Any values in the case's range take as long as its own.
    const length = shape.reduce((/** @type {number} */ a, /** @type {number} */ b) => a * b, 1);
    const draw = () => noise.low + (noise.high - noise.low) * Math.random();
    return { dtype, shape, data: ARRAYS[dtype].from({ length }, draw) };
  }
  const bytes = base64 && Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return { dtype, shape, data: values ?? new ARRAYS[dtype](bytes.buffer) };
}

/**
 * @template T
 * @param {any} inputs One tensor, or several by name.
 * @param {(tensor: any) => T} change
 */
const mapInputs = (inputs, change) =>
  inputs.shape
    ? change(inputs)
    : Object.fromEntries(Object.entries(inputs).map(([key, item]) => [key, change(item)]));

/** @param {string} folder */
async function readCase(folder) {
  const { files, runs } = await readJson(`${folder}/case.json`);
  return { file: files[0].model, inputs: mapInputs(runs[0].inputs, decode) };
}

/** @type {Record<string, (folder: string, threads: number) => Promise<() => unknown>>} */
export const GRAPH_ENGINES = {
  async kerasm(folder, threads) {
    const { file, inputs } = await readCase(folder);
    const model = await loadKerasm(folder, threads, file);
    return () => model.predict(inputs);
  },

  async tfjs(folder, threads) {
    const { file, inputs } = await readCase(folder);
    const tf = await loadTfjs(threads, 'converter');
    await tf.setBackend('wasm');
    const json = await readJson(`${folder}/${file}`);
    /** @type {{paths: string[], weights: object[]}[]} */
    const groups = json.weightsManifest;
    const shards = groups.flatMap(({ paths }) =>
      paths.map((path) => readBytes(`${folder}/${path}`)),
    );
    const weightData = await new Blob(await Promise.all(shards)).arrayBuffer();
    const weightSpecs = groups.flatMap(({ weights }) => weights);
    const model = await tf.loadGraphModel({
      load: async () => ({ ...json, weightSpecs, weightData }),
    });
    // It has no uint8.
    const given = mapInputs(inputs, (/** @type {Tensor} */ x) =>
      x.dtype === 'uint8' ? { ...x, data: Int32Array.from(x.data), dtype: 'int32' } : x,
    );
    /** @param {'execute' | 'executeAsync'} method */
    const run = async (method) => {
      const feeds = mapInputs(given, ({ data, shape, dtype }) => tf.tensor(data, shape, dtype));
      const results = [await model[method](feeds)].flat();
      for (const result of results) result.dataSync();
      tf.dispose([feeds, results]);
    };
    // The first is faster, but refuses a graph with control flow.
    const method = await run('execute').then(
      () => /** @type {const} */ ('execute'),
      () => /** @type {const} */ ('executeAsync'),
    );
    return () => run(method);
  },
};
