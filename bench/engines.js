// Each engine as a function from a model's folder to its `predict`: a typed array in, one out.

/** @typedef {{data: Float32Array | Int32Array, shape: number[], dtype: string}} Sample */
/** @typedef {(input: Sample) => Float32Array | Promise<Float32Array>} Predict */

const IN_NODE = typeof document === 'undefined';
const PEERS = new URL('node_modules/', import.meta.url).href;

/**
 * Untyped, since the peers are installed only for the benchmark.
 * @param {string} path
 * @returns {Promise<any>}
 */
const load = (path) => import(path);

/** @param {string} path In Node a file's, and in a page a URL's. */
export async function readBytes(path) {
  if (IN_NODE) return new Uint8Array((await load('node:fs')).readFileSync(path));
  return new Uint8Array(await (await fetch(path)).arrayBuffer());
}

/** @param {string} path */
export const readJson = async (path) => JSON.parse(new TextDecoder().decode(await readBytes(path)));

/**
 * @param {number} threads
 * @param {'layers' | 'converter'} reader
 */
export async function loadTfjs(threads, reader) {
  const parts = ['core', reader, 'backend-wasm'];
  if (IN_NODE) {
    const [core, read] = await Promise.all(parts.map((part) => load(`@tensorflow/tfjs-${part}`)));
    return { ...core.default, ...read.default };
  }
  for (const part of parts) {
    const src = `${PEERS}@tensorflow/tfjs-${part}/dist/tf-${part}.min.js`;
    await new Promise((onload, onerror) =>
      document.head.append(
        Object.assign(document.createElement('script'), { src, onload, onerror }),
      ),
    );
  }
  const { tf } = /** @type {any} */ (globalThis);
  tf.wasm.setWasmPaths(`${PEERS}@tensorflow/tfjs-backend-wasm/dist/`);
  tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', threads > 1);
  tf.wasm.setThreadsCount(threads);
  return tf;
}

/** @param {string} folder */
async function tfjsArtifacts(folder) {
  const { modelTopology, weightsManifest } = await readJson(`${folder}/model.json`);
  const { buffer } = await readBytes(`${folder}/weights.bin`);
  return { modelTopology, weightSpecs: weightsManifest[0].weights, weightData: buffer };
}

/**
 * @param {string} folder
 * @param {number} threads
 */
export async function loadKerasm(folder, threads, file = 'model.keras') {
  const { loadModel } = await load(new URL('../js/dist/index.js', import.meta.url).href);
  return loadModel(`${folder}/${file}`, { threads });
}

/**
 * @param {any} ort
 * @param {string} folder
 * @param {object} options
 * @returns {Promise<Predict>}
 */
async function onnxSession(ort, folder, options) {
  const bytes = await readBytes(`${folder}/model.onnx`);
  const session = await ort.InferenceSession.create(bytes, {
    graphOptimizationLevel: 'all',
    ...options,
  });
  return async ({ data, shape, dtype }) =>
    (await session.run({ x: new ort.Tensor(dtype, data, shape) }))[session.outputNames[0]].data;
}

/** @type {Record<string, (folder: string, threads: number) => Promise<Predict>>} */
export const ENGINES = {
  async kerasm(folder, threads) {
    const model = await loadKerasm(folder, threads);
    return (input) => model.predict(input).data;
  },

  async exported(folder, threads) {
    const model = await loadKerasm(folder, threads, 'export/saved_model.pb');
    return (input) => model.predict(input).data;
  },

  async litert(folder, threads) {
    const { loadLiteRt, loadAndCompile, Tensor } = await load(
      `${PEERS}@litertjs/core/dist/index.js`,
    );
    const wasm = `${PEERS}@litertjs/core/wasm/`;
    const mainScriptUrlOrBlob = `${wasm}litert_wasm_threaded_internal.js`;
    if (threads > 1) Object.assign(globalThis, { Module: { mainScriptUrlOrBlob } });
    await loadLiteRt(wasm, { threads: threads > 1 });
    const options = { accelerator: 'wasm', cpuOptions: { numThreads: threads } };
    const model = await loadAndCompile(`${folder}/model.tflite`, options);
    return async ({ data, shape }) => {
      const input = new Tensor(data, shape);
      const [output] = await model.run(input);
      const result = output.toTypedArray();
      input.delete();
      output.delete();
      return result;
    };
  },

  async onnx(folder, threads) {
    const ort = await load(
      IN_NODE ? 'onnxruntime-web' : `${PEERS}onnxruntime-web/dist/ort.wasm.min.mjs`,
    );
    ort.env.wasm.numThreads = threads;
    return onnxSession(ort, folder, {});
  },

  async native(folder, threads) {
    const ort = await load('onnxruntime-node');
    return onnxSession(ort, folder, { intraOpNumThreads: threads, interOpNumThreads: 1 });
  },

  async tfjs(folder, threads) {
    const tf = await loadTfjs(threads, 'layers');
    await tf.setBackend('wasm');
    const model = await tf.loadLayersModel({ load: () => tfjsArtifacts(folder) });
    return ({ data, shape, dtype }) =>
      tf.tidy(() => model.predictOnBatch(tf.tensor(data, shape, dtype)).dataSync());
  },
};
