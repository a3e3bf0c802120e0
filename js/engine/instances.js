import { ALL_PAGES, Engine, FIRST_PAGES, PAGE, TOLERATED_WASTE } from './engine.js';
import { KerasmError } from './errors.js';
import { compileModule } from './modules.js';
import { hostRefusal } from './refusals.js';

/** @typedef {import('./modules.js').Flavor} Flavor */
/** @typedef {import('./modules.js').WasmLocator} WasmLocator */

/**
 * @typedef {object} EngineOptions
 * @property {boolean} [full] Whether the core module will not do.
 * @property {boolean} [prefersFull] Whether it will, but the full one would do better.
 * @property {unknown} [graph] Whether it is a TensorFlow graph.
 * @property {unknown} [python] Whether it comes with Python source.
 * @property {number | 'auto'} [threads]
 * @property {number} [bytes] About how large the model's weights are.
 * @property {number} [maxMemory]
 * @property {WasmLocator} [wasm]
 * @property {AbortSignal} [signal]
 * @property {RequestInit} [requestInit]
 */

/** @type {Flavor[]} Each holds all that those before it do. */
const LADDER = ['core', 'full', 'graph', 'python'];

/** Past this a model gets its own instance, which `dispose` gives back with no copying. */
const LARGEST_SHARING_MODEL = 4 << 20;
/** Past this a shared instance takes no more models, so that no few can exhaust it for the rest. */
const LARGEST_SHARED_MEMORY = 512 << 20;

/** @type {WeakMap<object, Map<Flavor, Promise<WebAssembly.Module | undefined>>>} By locator. */
const compiled = new WeakMap();
/** @type {WeakMap<WebAssembly.Module, {engine: Engine, started: Promise<Engine>}>} */
const sharedEngines = new WeakMap();

/**
 * @param {Flavor} flavor
 * @param {WasmLocator} [locate]
 */
function cachedModule(flavor, locate) {
  const modules = compiled.get(locate ?? compiled) ?? new Map();
  compiled.set(locate ?? compiled, modules);
  if (!modules.has(flavor)) {
    const pending = compileModule(flavor, locate);
    pending.catch(() => modules.delete(flavor));
    modules.set(flavor, pending);
  }
  return /** @type {Promise<WebAssembly.Module | undefined>} */ (modules.get(flavor));
}

/** @param {EngineOptions} options */
async function chooseModule({ full, prefersFull, graph, python, threads = 1, wasm }) {
  if (threads !== 'auto' && !(Number.isInteger(threads) && threads >= 1)) {
    throw new KerasmError('bad-argument', `threads must be a count or 'auto', not ${threads}.`);
  }
  if (wasm !== undefined && typeof wasm !== 'function') {
    throw new KerasmError('bad-argument', 'wasm must be a function of a file name.');
  }
  const isFull = full || (prefersFull && (await cachedModule('full', wasm).catch(() => {})));
  const smallest = python ? 3 : graph ? 2 : isFull ? 1 : 0;
  const flavors = LADDER.slice(smallest);
  // A saved_model.pb may turn out to hold layers, for which the full module will do.
  if (graph && !full) flavors.push('full');
  const pool = threads === 1 ? undefined : await import('./threads.js');
  const count = (await pool?.usableThreads(threads)) ?? 1;
  if (count > 1) flavors.unshift('threads');
  for (const flavor of flavors) {
    const module = await cachedModule(flavor, wasm);
    if (module) return { module, flavor, count, pool };
  }
  throw new KerasmError(
    'wasm',
    `The \`wasm\` option gave nothing for kerasm-${LADDER[smallest || 1]}.wasm.`,
  );
}

/**
 * Starts fetching and compiling the module, while the model is still on its way.
 * @param {EngineOptions} options
 */
export function prefetchEngine(options) {
  chooseModule(options).catch(() => {}); // acquireEngine reports it
}

/** @param {number} initial In pages. */
function newMemory(initial) {
  try {
    return new WebAssembly.Memory({ initial, maximum: ALL_PAGES });
  } catch (cause) {
    throw hostRefusal(cause, 'another model');
  }
}

/**
 * An engine to load one model into. The caller owns one reference, and must `release` it.
 * @param {EngineOptions} options
 * @returns {Promise<Engine>}
 */
export async function acquireEngine(options) {
  const { module, flavor, count, pool } = await chooseModule(options);
  const { bytes = 0, maxMemory } = options;
  const initial = FIRST_PAGES + Math.ceil(Math.min(bytes, maxMemory || bytes, 1 << 30) / PAGE);

  if (pool && flavor === 'threads') {
    const engine = await pool.threadedEngine(module, count, initial, options);
    return engine ?? acquireEngine({ ...options, threads: 1 });
  }

  const create = () => new Engine(newMemory(initial));
  if (bytes > LARGEST_SHARING_MODEL) return create().retain().start(module);

  let shared = sharedEngines.get(module);
  if (!shared || shared.engine.bytes().length > LARGEST_SHARED_MEMORY) {
    const engine = create();
    shared = { engine, started: engine.start(module) };
    sharedEngines.set(module, shared);
    shared.started.catch(() => sharedEngines.delete(module));
    // An idle instance is kept for the next model, unless it has grown.
    engine.isKept = () => {
      if (sharedEngines.get(module)?.engine !== engine) return false;
      if (engine.bytes().length > TOLERATED_WASTE) sharedEngines.delete(module);
      return sharedEngines.has(module);
    };
  }
  shared.engine.retain();
  return shared.started;
}
