// The model that callers hold. It is a `WorkerModel` whose other end is on the same thread.
import { KerasmError } from '../engine/errors.js';
import { compileModule } from '../engine/modules.js';
import { checkChoice } from '../helpers/checks.js';
import { Channel } from '../helpers/worker/channel.js';
import { Connection } from '../helpers/worker/connection.js';
import { WorkerModel } from '../helpers/worker/model.js';
import { importCustomObjects, modelServices } from '../helpers/worker/services.js';
import { absolute } from '../helpers/worker/sources.js';
import { loadModel as loadOnCpu } from '../index.js';
import { acquireGpu, findAdapter, isSoftware } from './device.js';
import { Predictor } from './predictor.js';

/** @typedef {import('../index.js').LoadOptions} LoadOptions */
/** @typedef {import('../engine/modules.js').WasmLocator} WasmLocator */

/**
 * As for `loadModel`. `customObjects` may also be the URL of a module, as in `kerasm/worker`.
 * @typedef {Omit<LoadOptions, 'customObjects'> & {
 *   customObjects?: LoadOptions['customObjects'] | string | URL,
 *   backend?: 'auto' | 'webgpu' | 'wasm'}} GpuOptions
 */

/** Spelled out, as bundlers need. @type {WasmLocator} */
const packaged = (name) =>
  name.includes('relaxed')
    ? new URL('../dist/kerasm-gpu-relaxed.wasm', import.meta.url)
    : new URL('../dist/kerasm-gpu.wasm', import.meta.url);

/** @type {WeakMap<WasmLocator, Promise<WasmLocator>>} */
const locators = new WeakMap();

/**
 * A `wasm` option that gives the gpu module, which has all that any other has.
 * @param {WasmLocator} [locate]
 */
function gpuLocator(locate = packaged) {
  if (typeof locate !== 'function') {
    throw new KerasmError('bad-argument', 'wasm must be a function of a file name.');
  }
  const compile = async () => {
    const module = await compileModule('gpu', locate);
    if (module) return () => module;
    throw new KerasmError('wasm', 'The `wasm` option gave nothing for kerasm-gpu.wasm.');
  };
  const pending = locators.get(locate) ?? compile();
  locators.set(locate, pending);
  pending.catch(() => locators.delete(locate));
  return pending;
}

/** @param {WasmLocator} [locate] */
async function openDevice(locate) {
  const { pageBytes } = await acquireGpu();
  return { pageBytes, wasm: await gpuLocator(locate) };
}

/** Nothing where wasm is the better choice, or the only one. @param {WasmLocator} [locate] */
async function openHardware(locate) {
  const adapter = await findAdapter();
  return adapter && !isSoftware(adapter) ? openDevice(locate).catch(() => undefined) : undefined;
}

/** Copies each message, as a worker's port does, so that a caller may reuse its arrays at once. */
class LocalConnection extends Connection {
  /** @type {Map<number, Predictor>} */
  predictors = new Map();

  /** @param {import('../helpers/worker/channel.js').Services} services */
  serve(services) {
    /** @type {(receive: (message: unknown) => void) => import('../helpers/worker/channel.js').Port} */
    const portTo = (receive) => ({
      postMessage: (message, transfer) => receive(structuredClone(message, { transfer })),
    });
    return this.start(async ({ onMessage }) => {
      const channel = new Channel(portTo(onMessage), services);
      return { ...portTo((message) => channel.receive(message)), terminate: services.disposeAll };
    });
  }
}

/** A model that runs on WebGPU or on wasm. Its methods are those of `WorkerModel`. */
export class GpuModel extends WorkerModel {
  /** @type {Predictor | undefined} */
  #predictor;

  /**
   * Use `loadModel`.
   * @param {any} connection
   * @param {ConstructorParameters<typeof WorkerModel>[1]} facts
   */
  constructor(connection, facts) {
    super(connection, facts);
    this.#predictor = connection.predictors.get(facts.id);
    connection.predictors.delete(facts.id);
  }

  /** Which one runs. With `'auto'`, the one that the last prediction was given to. */
  get backend() {
    return this.#predictor?.backend ?? 'wasm';
  }
}

/**
 * Loads a model to run on WebGPU, where that is there and is the faster.
 * @param {import('../index.js').ModelSource} source
 * @param {GpuOptions} [options]
 * @returns {Promise<GpuModel>}
 */
export async function loadModel(source, options) {
  const { backend = 'auto', ...rest } = options ?? {};
  checkChoice('backend', backend, ['auto', 'webgpu', 'wasm']);
  const { customObjects } = rest;
  if (typeof customObjects === 'string' || customObjects instanceof URL) {
    rest.customObjects = await importCustomObjects(absolute(customObjects));
  }
  const isAuto = backend === 'auto';
  const device =
    backend === 'wasm' ? undefined : await (isAuto ? openHardware : openDevice)(rest.wasm);
  if (device) Object.assign(rest, { wasm: device.wasm, threads: 1 });
  const loaded = await loadOnCpu(source, /** @type {LoadOptions} */ (rest));

  const connection = new LocalConnection({});
  /** @type {Parameters<typeof modelServices>[1]} */
  const standIn = (model, id) =>
    device && connection.predictors.set(id, new Predictor(model, device.pageBytes, isAuto)).get(id);
  await connection.serve(modelServices(async () => ({ model: loaded, wasm: rest.wasm }), standIn));
  const facts = await connection.acquire('load');
  if (isAuto) await connection.predictors.get(facts.id)?.tryZeros();
  return new GpuModel(connection, facts);
}
