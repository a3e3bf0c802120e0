// Starts the worker, on whichever host this is.
import { KerasmError } from '../../engine/errors.js';
import { hasNodeModules, nodeModule } from '../../engine/platform.js';

/**
 * @typedef {import('./channel.js').Port & {terminate(): unknown, ref?(): void, unref?(): void}} AnyWorker
 * @typedef {{onMessage(message: unknown): void, onFailure(reason: string): void}} Listeners
 */

/** In a form that bundlers do not take for an asset to copy. */
const unbundledScript = () => new URL('model.worker.js', String(import.meta.url));

/** @param {Listeners} listeners */
async function nodeWorker({ onMessage, onFailure }) {
  const threads = await nodeModule('worker_threads');
  // The parent's flags, such as --input-type, need not suit this script.
  return new threads.Worker(unbundledScript(), { execArgv: [] })
    .on('message', onMessage)
    .on('error', (/** @type {Error} */ error) => onFailure(error.message))
    .on('exit', (/** @type {number} */ code) => onFailure(`it exited with code ${code}`));
}

/**
 * @param {Worker} worker
 * @param {Listeners} listeners
 */
function listen(worker, { onMessage, onFailure }) {
  worker.onmessage = ({ data }) => onMessage(data);
  worker.onerror = (event) => {
    event.preventDefault();
    onFailure(event.message ?? 'its script did not load');
  };
  return worker;
}

/** Spelled as bundlers recognise a worker. @param {Listeners} listeners */
const packagedWorker = (listeners) =>
  listen(
    new Worker(new URL('../dist/model.worker.js', import.meta.url), { type: 'module' }),
    listeners,
  );

/**
 * @param {string} script
 * @param {Listeners} listeners
 */
function inlineWorker(script, listeners) {
  const url = URL.createObjectURL(new Blob([script], { type: 'text/javascript' }));
  const worker = new Worker(url, { type: 'module' });
  for (const event of ['message', 'error']) {
    worker.addEventListener(event, () => URL.revokeObjectURL(url), { once: true });
  }
  return listen(worker, listeners);
}

/**
 * A worker's script must have the page's origin, but may import from any.
 * @param {Listeners} listeners
 */
const foreignWorker = (listeners) =>
  inlineWorker(`import ${JSON.stringify(unbundledScript())};`, listeners);

/** For bundlers that copy no assets. @param {Listeners} listeners */
async function embeddedWorker(listeners) {
  const script = (await import('#embedded/worker')).default;
  if (!script) throw new Error('no copy of its script is embedded');
  return inlineWorker(script, listeners);
}

/**
 * Resolves once the worker's script has run; only then do `listeners` hear from it.
 * @param {(listeners: Listeners) => AnyWorker | Promise<AnyWorker>} create
 * @param {Listeners} listeners
 * @param {AbortSignal} signal
 */
async function whenReady(create, listeners, signal) {
  /** @type {Listeners} */
  let current;
  const ready = new Promise((onMessage, onFailure) => {
    current = { onMessage, onFailure };
  });
  const worker = await create({
    onMessage: (message) => current.onMessage(message),
    onFailure: (reason) => current.onFailure(reason),
  });
  const giveUp = () => current.onFailure('it was ended');
  if (signal.aborted) giveUp();
  signal.addEventListener('abort', giveUp);
  try {
    await ready;
  } catch (reason) {
    worker.terminate();
    throw reason;
  } finally {
    signal.removeEventListener('abort', giveUp);
  }
  current = listeners;
  return worker;
}

/**
 * @param {Listeners} listeners
 * @param {AbortSignal} signal Ends a worker that is still starting.
 * @returns {Promise<AnyWorker>}
 */
export async function startWorker(listeners, signal) {
  const isNode = typeof Worker === 'undefined' && hasNodeModules();
  const reasons = [];
  for (const create of isNode ? [nodeWorker] : [packagedWorker, foreignWorker, embeddedWorker]) {
    try {
      return await whenReady(create, listeners, signal);
    } catch (reason) {
      signal.throwIfAborted();
      reasons.push(reason);
    }
  }
  throw new KerasmError(
    'worker',
    `Cannot start the worker: ${reasons[0]}. Serve model.worker.js beside the package's other files.`,
    { cause: reasons[0] },
  );
}
