// Each engine as a function from a model's folder to its `predict`: a typed array in, one out.

/** @typedef {{data: Float32Array | Int32Array, shape: number[], dtype: string}} Sample */
/** @typedef {(input: Sample) => Float32Array | Promise<Float32Array>} Predict */

const IN_NODE = typeof document === 'undefined';
const PEERS = new URL('node_modules/', import.meta.url).href;
const LITERT_WASM = `${PEERS}@litertjs/core/wasm/`;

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
 * @param {'wasm' | 'webgpu'} [backend]
 */
export async function loadTfjs(threads, reader, backend = 'wasm') {
  const parts = ['core', reader, `backend-${backend}`];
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
  if (backend === 'webgpu') return tf;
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

/**
 * @param {string} folder
 * @param {object} runtime The options of `loadLiteRt`.
 * @param {object} options Those of `loadAndCompile`.
 * @returns {Promise<Predict>}
 */
async function liteRtModel(folder, runtime, options) {
  const { loadLiteRt, loadAndCompile, Tensor } = await load(`${PEERS}@litertjs/core/dist/index.js`);
  await loadLiteRt(LITERT_WASM, runtime);
  const model = await loadAndCompile(`${folder}/model.tflite`, options);
  return async ({ data, shape }) => {
    const input = new Tensor(data, shape);
    const [output] = await model.run(input);
    const result = output.accelerator === 'wasm' ? output.toTypedArray() : await output.data();
    input.delete();
    output.delete();
    return result;
  };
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

  litert(folder, threads) {
    const mainScriptUrlOrBlob = `${LITERT_WASM}litert_wasm_threaded_internal.js`;
    if (threads > 1) Object.assign(globalThis, { Module: { mainScriptUrlOrBlob } });
    const options = { accelerator: 'wasm', cpuOptions: { numThreads: threads } };
    return liteRtModel(folder, { threads: threads > 1 }, options);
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

  async 'kerasm-gpu'(folder) {
    const { loadModel } = await load(new URL('../js/dist/webgpu.js', import.meta.url).href);
    const model = await loadModel(`${folder}/model.keras`, { backend: 'webgpu' });
    return async (input) => (await model.predict(input)).data;
  },

  'litert-gpu': (folder) => liteRtModel(folder, { jspi: true }, { accelerator: 'webgpu' }),

  async 'onnx-gpu'(folder) {
    // The smallest of its builds that have WebGPU.
    const ort = await load(`${PEERS}onnxruntime-web/dist/ort.jspi.min.mjs`);
    ort.env.wasm.numThreads = 1;
    return onnxSession(ort, folder, { executionProviders: ['webgpu'] });
  },

  async 'tfjs-gpu'(folder) {
    const tf = await loadTfjs(1, 'layers', 'webgpu');
    if (!(await tf.setBackend('webgpu'))) throw new Error('its WebGPU back end did not start');
    const model = await tf.loadLayersModel({ load: () => tfjsArtifacts(folder) });
    return async ({ data, shape, dtype }) => {
      const output = tf.tidy(() => model.predictOnBatch(tf.tensor(data, shape, dtype)));
      const result = await output.data();
      output.dispose();
      return result;
    };
  },
};
