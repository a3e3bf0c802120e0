import { KerasmError } from '../../engine/errors.js';
import { Connection } from './connection.js';
import { frameOf, isElement, isFrame } from './images.js';
import { absolute, packPython, packSource } from './sources.js';

/** @typedef {import('../../model/model.js').Model} Model */
/** @typedef {import('../../index.js').LoadOptions} LoadOptions */
/** @typedef {import('../../index.js').Layer} Layer */

/**
 * A layer's data, without its methods. A nested model has `layers`.
 * @typedef {Pick<Layer, 'name' | 'className' | 'trainable' | 'params' | 'outputShape' | 'depth'
 *   | 'inputs' | 'outputs'> & {layers?: LayerFacts[]}} LayerFacts
 */

/**
 * As for `loadModel`, except that functions cannot reach a worker: `customObjects` is the URL of a
 * module whose default export holds them.
 * @typedef {Omit<LoadOptions, 'customObjects'> & {customObjects?: string | URL}} WorkerOptions
 */

/**
 * @template {keyof Model} Name
 * @typedef {Model[Name] extends (...args: infer Args) => infer Result
 *   ? (...args: Args) => Promise<Awaited<Result>> : never} Remote
 */

/** @type {FinalizationRegistry<() => void> | undefined} Releases models that were only dropped. */
let dropped;

/**
 * Made apart from the model, which it must not keep alive.
 * @param {Connection} connection
 * @param {number} id
 */
const releaser = (connection, id) => () => connection.release(id);

/**
 * @param {LayerFacts[]} layers
 * @param {string} path
 * @returns {LayerFacts | undefined}
 */
function findLayer(layers, path) {
  const outer = layers.find(({ name, layers }) => layers && path.startsWith(`${name}/`));
  const inner = outer?.layers && findLayer(outer.layers, path.slice(outer.name.length + 1));
  return layers.find(({ name }) => name === path) ?? inner;
}

/** A model that lives in a worker. Its methods are those of `Model`, and return promises. */
export class WorkerModel {
  #connection;
  #id;
  /** @type {Promise<void> | undefined} */
  #disposal;

  /**
   * Use `loadModel`.
   * @param {any} connection
   * @param {Pick<Model, 'inputs' | 'outputs' | 'name' | 'threads' | 'isGraph'> & {id: number, layers: LayerFacts[]}} facts
   */
  constructor(connection, { id, inputs, outputs, layers, name, threads, isGraph }) {
    this.#connection = /** @type {Connection} */ (connection);
    this.#id = id;
    this.name = name;
    this.inputs = inputs;
    this.outputs = outputs;
    this.layers = layers;
    this.threads = threads;
    /** Whether it is a TensorFlow graph, whose `layers` are empty. */
    this.isGraph = isGraph;
    dropped ??= new FinalizationRegistry((release) => release());
    dropped.register(this, releaser(connection, id), this);
  }

  /** @type {Remote<'predict'>} */
  predict = this.#remote('predict');
  /** @type {Remote<'profile'>} */
  profile = this.#remote('profile');
  /** @type {Remote<'summary'>} */
  summary = this.#remote('summary');
  /** @type {Remote<'countParams'>} */
  countParams = this.#remote('countParams');
  /** @type {Remote<'getConfig'>} */
  getConfig = this.#remote('getConfig');
  /** @type {Remote<'toJSON'>} */
  toJSON = this.#remote('toJSON');
  /** @type {Remote<'getWeights'>} */
  getWeights = this.#remote('getWeights');
  /** @type {Remote<'setWeights'>} */
  setWeights = this.#remote('setWeights');
  /** @type {Remote<'computeOutputShape'>} */
  computeOutputShape = this.#remote('computeOutputShape');
  /** @type {Remote<'computeMask'>} */
  computeMask = this.#remote('computeMask');
  /** @type {Remote<'computeLosses'>} */
  computeLosses = this.#remote('computeLosses');
  /** @type {Remote<'save'>} */
  save = this.#remote('save');
  /** @type {Remote<'getStates'>} */
  getStates = this.#remote('getStates');
  /** @type {Remote<'setStates'>} */
  setStates = this.#remote('setStates');
  /** @type {Remote<'resetStates'>} */
  resetStates = this.#remote('resetStates');

  /**
   * Makes a tensor of a picture in the worker, as `imageToTensor` does, and predicts from it. An
   * `ImageBitmap` or `VideoFrame` is handed over, and so closed for the caller.
   * @param {Exclude<import('../../image.js').ImageSource, Response>} source
   * @param {Omit<import('../../image.js').ImageOptions, 'wasm'>} [options] The size, channels and
   *   data format are by default those of the model's input.
   * @returns {ReturnType<WorkerModel['predict']>}
   */
  async predictImage(source, options) {
    /** @type {any} */
    let image = isElement(source) ? frameOf(source) : source;
    // Only then, so that calls keep their order.
    if (image instanceof Promise) image = await image;
    if (typeof image === 'string' || image instanceof URL) image = absolute(image);
    try {
      return await this.#live().call('predictImage', this.#id, image, options);
    } finally {
      if (isFrame(image)) image.close();
    }
  }

  /** @param {string | number} name A name, a path such as `'encoder/dense'`, or a position. */
  getLayer(name) {
    const layer =
      typeof name === 'number' ? this.layers[name] : findLayer(this.layers, String(name));
    if (layer) return layer;
    throw new KerasmError('bad-argument', `The model has no layer named ${JSON.stringify(name)}.`);
  }

  /**
   * Cuts between layers, by name. The sub-model shares this one's worker and weights.
   * @param {{inputs?: string | string[], outputs: string | string[]}} cut
   * @returns {Promise<this>}
   */
  async subModel(cut) {
    const connection = this.#live();
    const facts = await connection.acquire('subModel', this.#id, cut);
    return new /** @type {any} */ (this.constructor)(connection, facts);
  }

  /** The worker ends with its last model. Calls made before this one still finish. */
  dispose() {
    dropped?.unregister(this);
    this.#disposal ??= this.#connection.release(this.#id);
    return this.#disposal;
  }

  /**
   * Ends the worker at once, even in the middle of a call, with every model in it. Their pending
   * and later calls fail with the code `'aborted'`.
   */
  terminate() {
    return this.#connection.end(new KerasmError('aborted', 'The worker was terminated.'));
  }

  [Symbol.dispose]() {
    this.dispose();
  }

  [Symbol.asyncDispose]() {
    return this.dispose();
  }

  #live() {
    if (this.#disposal) throw new KerasmError('disposed', 'The model has been disposed.');
    return this.#connection;
  }

  /**
   * @param {string} method
   * @returns {(...args: any[]) => Promise<any>}
   */
  #remote(method) {
    return async (...args) => this.#live().call('invoke', this.#id, method, args);
  }
}

/** @param {RequestInit} [init] */
function plainRequestInit(init) {
  return init && { ...init, signal: undefined, headers: [...new Headers(init.headers)] };
}

/**
 * @param {Connection} connection
 * @param {unknown} source
 * @param {WorkerOptions} options
 */
async function loadInto(connection, source, options) {
  const {
    weights,
    python,
    customObjects,
    onProgress,
    wasm,
    signal: _,
    requestInit,
    ...plain
  } = options;
  if (customObjects && typeof customObjects !== 'string' && !(customObjects instanceof URL)) {
    throw new KerasmError(
      'bad-argument',
      'Functions cannot reach a worker: give customObjects as the URL of a module that exports them by default.',
    );
  }
  const [packed, packedWeights, packedPython] = await Promise.all([
    packSource(source),
    weights && packSource(weights),
    python && packPython(python),
    connection.start(),
  ]);
  return connection.acquire(
    'load',
    packed,
    { ...plain, requestInit: plainRequestInit(requestInit) },
    {
      weights: packedWeights,
      python: packedPython,
      customObjects: customObjects && absolute(customObjects),
      reportsProgress: Boolean(onProgress),
      locatesWasm: Boolean(wasm),
    },
  );
}

/**
 * Loads a model in a Web Worker or a Node worker, so that running it never blocks the caller.
 * @param {import('../../index.js').ModelSource} source
 * @param {WorkerOptions} [options]
 * @returns {Promise<WorkerModel>}
 */
export async function loadModel(source, options) {
  const { onProgress, wasm } = options ?? {};
  const signal = options?.signal ?? options?.requestInit?.signal;
  const connection = new Connection({
    progress: (progress) => void onProgress?.(progress),
    warn: (text) => console.warn(text),
    wasm: async (name) => packSource(await wasm?.(name)),
  });
  let abort = () => {};
  /** @type {Promise<never>} */
  const aborted = new Promise((_, reject) => {
    abort = () =>
      reject(new KerasmError('aborted', 'The load was aborted.', { cause: signal?.reason }));
  });
  try {
    signal?.addEventListener('abort', abort);
    if (signal?.aborted) abort();
    const loading = signal?.aborted ? aborted : loadInto(connection, source, options ?? {});
    return new WorkerModel(connection, await Promise.race([loading, aborted]));
  } catch (cause) {
    const error =
      cause instanceof KerasmError
        ? cause
        : new KerasmError('bad-argument', `Cannot load the model: ${cause}`, { cause });
    await connection.end(error);
    throw error;
  } finally {
    signal?.removeEventListener('abort', abort);
  }
}
