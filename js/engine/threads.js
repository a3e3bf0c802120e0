// thread.js as text, which neither a bundler nor another origin can lose.
import THREAD from '#thread-source';
import { hasNodeModules, nodeModule } from './platform.js';

/** @typedef {import('./engine.js').Engine} Engine */

const MOST_THREADS = 64;
/** Past this, more threads seldom help one prediction, and hosts mix in slow cores. */
const MOST_AUTOMATIC_THREADS = 8;
const STACK_BYTES = 64 << 10;
const START_MILLISECONDS = 5000;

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
 * Starts one worker, and resolves to whether it came up.
 * @param {object} job
 * @returns {Promise<boolean>}
 */
async function startInNode(job) {
  const { Worker } = await nodeModule('worker_threads');
  const source = `const { workerData, parentPort } = require('node:worker_threads');
    const self = { postMessage: (message) => parentPort.postMessage(message), close() {} };
    ${THREAD};
    self.onmessage({ data: workerData });`;
  const worker = new Worker(source, { eval: true, workerData: job, execArgv: [] });
  const started = await new Promise((settle) => {
    worker.once('message', () => settle(true)).on('error', () => settle(false));
    worker.once('exit', () => settle(false));
  });
  worker.unref();
  return started;
}

/**
 * @param {object} job
 * @param {() => Worker} create
 * @returns {Promise<boolean>}
 */
function startInPage(job, create) {
  return new Promise((settle) => {
    const worker = create();
    const timer = setTimeout(settle, START_MILLISECONDS, false);
    worker.onmessage = worker.onerror = (/** @type {Event} */ event) => {
      event.preventDefault();
      clearTimeout(timer);
      settle(event.type === 'message');
    };
    worker.postMessage(job);
  });
}

/**
 * A strict Content-Security-Policy allows only the file, and another origin only the blob.
 * @param {object} job
 */
async function startWorker(job) {
  if (hasNodeModules()) return startInNode(job);
  const fromFile = () =>
    new Worker(new URL('../dist/thread.js', import.meta.url), { type: 'module' });
  if (await startInPage(job, fromFile).catch(() => false)) return true;
  const url = URL.createObjectURL(new Blob([THREAD], { type: 'text/javascript' }));
  return startInPage(job, () => new Worker(url)).finally(() => URL.revokeObjectURL(url));
}

/**
 * Gives the engine its workers, which end with it. If they cannot start it runs on one thread.
 * @param {Engine} engine
 * @param {WebAssembly.Module} module
 * @param {number} count Threads, counting the caller's.
 */
export async function startThreads(engine, module, count) {
  engine.onUnused = () => engine.exports.km_end_threads();
  const stacks = engine.call('km_host_allocate', (count - 1) * STACK_BYTES) >>> 0;
  const starting = Array.from({ length: count - 1 }, (_, at) => {
    const job = {
      module,
      memory: engine.memory,
      stack: stacks + (at + 1) * STACK_BYTES,
      index: at + 1,
    };
    return startWorker(job).catch(() => false);
  });
  engine.threads = (await Promise.all(starting)).every(Boolean) ? count : 1;
  engine.exports.km_set_threads(engine.threads);
}
