import { Engine } from './engine.js';
import { KerasmError } from './errors.js';
import { compileModule } from './modules.js';

/** @typedef {import('./modules.js').Flavor} Flavor */
/** @typedef {import('./modules.js').WasmLocator} WasmLocator */

/**
 * @typedef {object} EngineOptions
 * @property {boolean} [full] Whether the core module will not do.
 * @property {number | 'auto'} [threads]
 * @property {number} [bytes] About how large the model's weights are.
 * @property {number} [maxMemory]
 * @property {WasmLocator} [wasm]
 */

const PAGE = 65536;
const FIRST_PAGES = 32;
const ALL_PAGES = 65536;

/** Past this a model gets its own instance: memory never shrinks, so only that gives it back. */
const LARGEST_SHARING_MODEL = 4 << 20;
/** Past this a shared instance takes no more models, so that no few can exhaust it for the rest. */
const LARGEST_SHARED_MEMORY = 512 << 20;
/** Room for plans and activations in a shared memory, which must be given a maximum. */
const THREADED_HEADROOM = 256 << 20;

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
async function chooseModule({ full, threads = 1, wasm }) {
  if (threads !== 'auto' && !(Number.isInteger(threads) && threads >= 1)) {
    throw new KerasmError('bad-argument', `threads must be a count or 'auto', not ${threads}.`);
  }
  if (wasm !== undefined && typeof wasm !== 'function') {
    throw new KerasmError('bad-argument', 'wasm must be a function of a file name.');
  }
  /** @type {Flavor[]} */
  const flavors = full ? ['full'] : ['core', 'full'];
  const pool = threads === 1 ? undefined : await import('./threads.js');
  const count = (await pool?.usableThreads(threads)) ?? 1;
  if (count > 1) flavors.unshift('threads');
  for (const flavor of flavors) {
    const module = await cachedModule(flavor, wasm);
    if (module) return { module, flavor, count, pool };
  }
  throw new KerasmError('wasm', 'The `wasm` option gave nothing for kerasm-full.wasm.');
}

/**
 * Starts fetching and compiling the module, while the model is still on its way.
 * @param {EngineOptions} options
 */
export function prefetchEngine(options) {
  chooseModule(options).catch(() => {}); // acquireEngine reports it
}

/** @param {WebAssembly.MemoryDescriptor} descriptor */
function newMemory(descriptor) {
  try {
    return new WebAssembly.Memory(descriptor);
  } catch (cause) {
    throw new KerasmError('out-of-memory', 'The host has no memory for another model.', { cause });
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
  const pagesFor = (/** @type {number} */ size) =>
    Math.min(FIRST_PAGES + Math.ceil(size / PAGE), ALL_PAGES);
  const initial = pagesFor(Math.min(bytes, maxMemory || bytes, 1 << 30));

  if (pool && flavor === 'threads') {
    const maximum = pagesFor(maxMemory ? 1.25 * maxMemory : 3 * bytes + THREADED_HEADROOM);
    const engine = new Engine(newMemory({ initial, maximum, shared: true }), true);
    await engine.retain().start(module);
    await pool.startThreads(engine, module, count);
    return engine;
  }

  const create = () => new Engine(newMemory({ initial, maximum: ALL_PAGES }), flavor === 'full');
  if (bytes > LARGEST_SHARING_MODEL) return create().retain().start(module);

  let shared = sharedEngines.get(module);
  if (!shared || shared.engine.bytes().length > LARGEST_SHARED_MEMORY) {
    const engine = create();
    shared = { engine, started: engine.start(module) };
    sharedEngines.set(module, shared);
    shared.started.catch(() => sharedEngines.delete(module));
    engine.onUnused = () => {
      // An idle instance is kept for the next model, unless it has grown.
      const hasGrown = engine.bytes().length > 8 * LARGEST_SHARING_MODEL;
      if (hasGrown && sharedEngines.get(module)?.engine === engine) sharedEngines.delete(module);
    };
  }
  shared.engine.retain();
  return shared.started;
}
