import { KerasmError } from '../engine/errors.js';
import { acquireEngine, prefetchEngine } from '../engine/instances.js';
import { WEIGHTS_SET_LATER, WEIGHTS_WITH_MODEL } from '../engine/layout.js';
import { checkOptions } from '../engine/options.js';
import {
  isTraced,
  prepareCustomObjects,
  registerCustomObjects,
  releaseCustomObjects,
} from '../model/custom-objects.js';
import { Model } from '../model/model.js';
import { FileTable } from './file-table.js';
import { openSource } from './sources.js';
import { explain, Transfer } from './transfer.js';

/**
 * A URL, a `Response`, a `Blob` or `File`, a list of `File`s, bytes, a parsed model JSON, or in
 * Node a path to a file or folder.
 * @typedef {string | URL | Response | Blob | ArrayLike<Blob> | ArrayBufferLike | ArrayBufferView
 *   | object} ModelSource
 */

/**
 * @typedef {object} LoadOptions
 * @property {ModelSource | Parameters<Model['setWeights']>[0]} [weights] For a model JSON: a file
 *   of weights, or what `getWeights()` returns.
 * @property {ModelSource | ModelSource[]} [python] The `.py` or `.ipynb` that defines the model's
 *   own classes and functions, or a list of them with the main one first.
 * @property {string} [architecture] For a file of weights alone: a Python expression that gives
 *   the model, such as `'build_model(classes=2)'`.
 * @property {string} [signature] Which of a SavedModel's signatures to run, as a TensorFlow graph.
 * @property {number | 'auto'} [threads] Default 1.
 * @property {Parameters<typeof registerCustomObjects>[1]} [customObjects] Layers, activations and
 *   Lambdas, by class or layer name.
 * @property {(progress: {loaded: number, total: number}) => void} [onProgress] In bytes. `total`
 *   grows as the sizes of files become known.
 * @property {AbortSignal} [signal]
 * @property {RequestInit} [requestInit] Headers and credentials for `fetch`.
 * @property {boolean} [cache] In a browser, keeps the model's files between visits.
 * @property {number} [maxMemory] Bytes that the model may use.
 * @property {boolean} [exact] Leaves out rearrangements, such as Winograd's, that let one input's
 *   rounding reach outputs that do not read it.
 * @property {import('../engine/modules.js').WasmLocator} [wasm] From a module's file name to its
 *   URL, bytes or `WebAssembly.Module`.
 */

/** @type {(keyof LoadOptions)[]} */
const OPTIONS = [
  'weights',
  'python',
  'architecture',
  'signature',
  'threads',
  'customObjects',
  'onProgress',
  'signal',
  'requestInit',
  'cache',
  'maxMemory',
  'exact',
  'wasm',
];

/** @param {any} weights */
const isWeightList = (weights) => Array.isArray(weights) && !weights[0]?.stream;

/**
 * One try at the load. Gives nothing when the core must wait for more files.
 * @param {import('../engine/engine.js').Engine} engine
 * @param {FileTable} files
 * @param {number[]} handles
 * @param {LoadOptions} options
 * @param {string} [python] As a syntax tree.
 */
function attempt(
  engine,
  files,
  handles,
  { customObjects, maxMemory = 0, exact, signature },
  python,
) {
  const hostId = customObjects ? registerCustomObjects(engine, customObjects) : 0;
  const limit = maxMemory < 2 ** 53 ? Math.ceil(maxMemory) : 0;
  let handle = 0;
  try {
    const args = [...handles, limit, hostId];
    const [name, text] = signature
      ? ['km_load_signature', `${signature}`]
      : ['km_load_with_source', python];
    handle = files.serve(engine, () =>
      text
        ? engine.withCopy(text, (copy) => engine.call(name, ...args, copy))
        : engine.call('km_load', ...args),
    );
  } finally {
    if (!handle && hostId) releaseCustomObjects(hostId);
  }
  if (handle && exact) engine.call('km_model_set_exact', handle);
  return handle ? new Model(engine, handle) : undefined;
}

/**
 * @param {ModelSource} source
 * @param {Transfer} transfer
 */
async function load(source, transfer) {
  const { options } = transfer;
  const weights = /** @type {any} */ (options.weights);
  // Traced classes need the tracer, even with no source.
  const noSource = Object.values(options.customObjects ?? {}).some(isTraced) ? 'null' : undefined;
  const needs = {
    ...options,
    full: Boolean(options.customObjects ?? options.signature),
    graph: options.signature,
    python: options.python ?? noSource,
    prefersFull: false,
  };
  transfer.checkAborted();
  prefetchEngine(needs);
  if (options.customObjects) await prepareCustomObjects();

  const files = new FileTable(transfer);
  const open = async (/** @type {unknown} */ from) => files.add(await openSource(from, transfer));
  const isList = isWeightList(weights);
  const [python, ...handles] = await Promise.all([
    (options.python ?? options.architecture) &&
      import('./python/sources.js').then(({ readPython }) =>
        readPython(options.python, options.architecture, transfer),
      ),
    open(source),
    isList ? WEIGHTS_SET_LATER : weights ? open(weights) : WEIGHTS_WITH_MODEL,
  ]);
  if (isList)
    for (const weight of weights) files.bytes += (weight?.data ?? weight)?.byteLength ?? 0;

  for (;;) {
    const engine = await acquireEngine({ ...needs, bytes: files.bytes });
    engine.locate = options.wasm;
    let model;
    try {
      transfer.checkAborted();
      engine.call('km_offer_full_module', +!needs.prefersFull);
      model = attempt(engine, files, handles, options, python ?? noSource);
      if (model && isList) model.setWeights(weights);
      if (model) return model;
    } catch (error) {
      model?.dispose();
      const { code, message } = /** @type {KerasmError} */ (error);
      // The full module runs some models faster and explains faults, but the core can do without.
      const isOptional = /"speed"|Supply kerasm-full/.test(message);
      const lacking = /TensorFlow graphs/.test(message) && !needs.graph ? 'graph' : 'full';
      const need = isOptional ? 'prefersFull' : lacking;
      if (!(isOptional || code === 'needs-full') || needs[need]) throw error;
      Object.assign(needs, { [need]: true });
      continue; // The files that it asked for may be those of a model that is past a limit.
    } finally {
      engine.release();
    }
    await files.answerRequests();
  }
}

/**
 * Loads a model as Keras saved it. The format is told from the content, never the name.
 * @param {ModelSource} source
 * @param {LoadOptions} [options]
 * @returns {Promise<Model>}
 */
export async function loadModel(source, options) {
  checkOptions('loadModel', options, OPTIONS);
  const { maxMemory } = options ?? {};
  if (maxMemory !== undefined && !(typeof maxMemory === 'number' && maxMemory > 0)) {
    throw new KerasmError('bad-argument', `maxMemory must be a count of bytes, not ${maxMemory}.`);
  }
  const transfer = new Transfer(options ?? {});
  try {
    // Without its code, as without the Cache API, the files are only downloaded.
    const cache = options?.cache ? await import('./cache/loading.js').catch(() => {}) : undefined;
    return await (cache?.loadWithCache ?? load)(source, transfer, load);
  } catch (error) {
    transfer.checkAborted();
    throw explain('bad-argument', 'Cannot load the model', error);
  } finally {
    transfer.close();
  }
}
