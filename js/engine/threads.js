// The pool of a threaded engine: its workers, and the shared memory that they work in.
import { ALL_PAGES, Engine, PAGE } from './engine.js';
import { KerasmError } from './errors.js';
import { hasNodeModules, nodeModule } from './platform.js';
import { relocate } from './relocate.js';
import { Workers } from './workers.js';

/** @typedef {import('./workers.js').PoolWorker} PoolWorker */

const MOST_THREADS = 64;
/** Past this, more threads seldom help one prediction, and hosts mix in slow cores. */
const MOST_AUTOMATIC_THREADS = 8;
const STACK_BYTES = 64 << 10;
/** Room for plans and activations in the first reservation. */
const HEADROOM = 256 << 20;

/**
 * How many of the wanted threads this host can run.
 * @param {number | 'auto'} wanted
 */
export async function usableThreads(wanted) {
  const inNode = hasNodeModules();
  if (!inNode && !(globalThis.crossOriginIsolated && globalThis.Worker)) return 1;
  if (wanted !== 'auto') return Math.min(wanted, MOST_THREADS);
  const cores = inNode
    ? (await nodeModule('os')).availableParallelism?.()
    : navigator.hardwareConcurrency;
  return Math.min(cores || 1, MOST_AUTOMATIC_THREADS);
}

/**
 * A shared memory reserves its maximum at once, and phones refuse a large one. So it starts small,
 * and a call that fills it is repeated in a larger one.
 */
export class Pool {
  #engine;
  /** In pages. */
  #maximum;
  #stacks = 0;
  #workers = new Workers();
  /** @type {PoolWorker[]} Those that have the job. */
  #crew = [];

  /**
   * @param {Engine} engine
   * @param {number} maximum
   */
  constructor(engine, maximum) {
    this.#engine = engine;
    this.#maximum = maximum;
  }

  /**
   * If its workers cannot all start, the engine runs on one thread.
   * @param {number} count Threads, counting the caller's.
   * @param {AbortSignal | null} [signal] Gives up on them.
   */
  async start(count, signal) {
    const engine = this.#engine;
    this.#stacks = engine.call('km_host_allocate', (count - 1) * STACK_BYTES) >>> 0;
    let giveUp = () => {};
    const isReady = await new Promise((settle) => {
      giveUp = () => settle(false);
      signal?.addEventListener('abort', giveUp);
      if (signal?.aborted) giveUp();
      else this.#hire(count - 1).then(settle, giveUp);
    });
    signal?.removeEventListener('abort', giveUp);
    if (isReady) engine.threads = count;
    else this.end();
    engine.exports.km_set_threads(engine.threads);
  }

  /**
   * Starts a crew in the place of any earlier one, and resolves to whether it took the job.
   * @param {number} count
   */
  async #hire(count) {
    const workers = this.#workers;
    const started = await Promise.all(Array.from({ length: count }, () => workers.start()));
    const crew = started.filter((worker) => worker !== undefined);
    if (crew.length < count || workers.isClosed) {
      workers.end(crew);
      return false;
    }
    const earlier = this.#crew;
    this.#crew = crew;
    const isSent = this.#assign();
    workers.end(earlier);
    return isSent && (await Promise.all(crew.map(({ reports }) => reports()))).every(Boolean);
  }

  /** Sets the crew to work in the engine's memory, and says whether the host let it be sent. */
  #assign() {
    const { module, memory, exports } = this.#engine;
    const crew = exports.km_next_crew();
    try {
      this.#crew.forEach(({ post }, at) => {
        post({ module, memory, stack: this.#stacks + (at + 1) * STACK_BYTES, index: at + 1, crew });
      });
      return true;
    } catch {
      return false;
    }
  }

  /**
   * Moves the engine and its workers to a new memory, unless the host refuses.
   * @param {number} [maximum]
   */
  move(maximum = this.#maximum) {
    const { exports } = this.#engine;
    if (!relocate(this.#engine, maximum)) return false;
    this.#maximum = maximum;
    exports.km_next_crew();
    // A page cannot start workers until it yields, so these carry on. But they never collect their
    // garbage, and only ending them frees the old memory.
    this.#assign();
    if (this.#crew.length) this.#hire(this.#crew.length).catch(() => {});
    return true;
  }

  /**
   * If a call failed because the memory is full, moves to the largest that the host grants.
   * @param {unknown} error
   * @returns {boolean} Whether it moved.
   */
  makeRoom(error) {
    const isFull = error instanceof KerasmError && /ut of memory for \d+ more/.test(error.message);
    if (!isFull || this.#engine.callbacks) return false;
    for (let pages = ALL_PAGES; pages > this.#maximum; pages = Math.floor(0.8 * pages)) {
      if (this.move(pages)) return true;
    }
    return false;
  }

  end() {
    this.#engine.exports.km_next_crew();
    this.#crew = [];
    this.#workers.close();
  }
}

/**
 * An engine with workers, or nothing if the host refuses it a shared memory.
 * @param {WebAssembly.Module} module
 * @param {number} count Threads, counting the caller's.
 * @param {number} initial In pages.
 * @param {import('./instances.js').EngineOptions} options
 */
export async function threadedEngine(module, count, initial, options) {
  const { bytes = 0, maxMemory, signal = options.requestInit?.signal } = options;
  const room = Math.min(2 * bytes + HEADROOM, 1.25 * (maxMemory || Infinity));
  const maximum = Math.min(initial + Math.ceil(room / PAGE), ALL_PAGES);
  let engine;
  try {
    engine = new Engine(new WebAssembly.Memory({ initial, maximum, shared: true }));
    await engine.retain().start(module);
  } catch {
    return undefined;
  }
  engine.pool = new Pool(engine, maximum);
  await engine.pool.start(count, signal);
  return engine;
}
