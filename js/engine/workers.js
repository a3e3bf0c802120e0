// Starting and ending the workers that run thread.js, in a page or in Node.

// thread.js as text, which neither a bundler nor another origin can lose.
import THREAD from '#thread-source';
import { hasNodeModules, nodeModule } from './platform.js';

/**
 * @typedef {object} PoolWorker
 * @property {(job: object) => void} post
 * @property {() => Promise<boolean>} reports Whether its next report comes, and in time.
 * @property {() => unknown} end
 */

const REPORT_MILLISECONDS = 5000;

/** @returns {Promise<PoolWorker>} */
async function inNode() {
  const { Worker } = await nodeModule('worker_threads');
  const source = `const { parentPort } = require('node:worker_threads');
    const self = { postMessage: (message) => parentPort.postMessage(message) };
    parentPort.on('message', (data) => self.onmessage({ data }));
    ${THREAD}`;
  const worker = new Worker(source, { eval: true, execArgv: [] });
  let hasEnded = false;
  /** @type {((reported: boolean) => void) | undefined} */
  let settle;
  const fail = () => {
    hasEnded = true;
    settle?.(false);
  };
  worker.on('message', () => settle?.(true));
  worker.on('error', fail);
  worker.on('exit', fail);
  return {
    post: (job) => worker.postMessage(job),
    // Only a worker that is waited for keeps the process alive.
    async reports() {
      if (hasEnded) return false;
      worker.ref();
      const reported = await new Promise((resolve) => {
        settle = resolve;
      });
      worker.unref();
      return reported;
    },
    end: () => worker.terminate(),
  };
}

/**
 * @param {Worker} worker
 * @returns {PoolWorker}
 */
const inPage = (worker) => ({
  post: (job) => worker.postMessage(job),
  reports: () =>
    new Promise((settle) => {
      const timer = setTimeout(settle, REPORT_MILLISECONDS, false);
      worker.onmessage = worker.onerror = (/** @type {Event} */ event) => {
        event.preventDefault();
        clearTimeout(timer);
        settle(event.type === 'message');
      };
    }),
  end: () => worker.terminate(),
});

/** All the workers of one pool, with those that are still starting. */
export class Workers {
  /** @type {Set<PoolWorker>} */
  #all = new Set();
  isClosed = false;

  /** A worker that waits for a job, or nothing if none can start. */
  async start() {
    if (hasNodeModules()) return this.#attempt(inNode);
    // A strict Content-Security-Policy allows only the file, and another origin only the blob.
    const worker = await this.#attempt(() =>
      inPage(new Worker(new URL('../dist/thread.js', import.meta.url), { type: 'module' })),
    );
    if (worker || this.isClosed) return worker;
    const url = URL.createObjectURL(new Blob([THREAD], { type: 'text/javascript' }));
    return this.#attempt(() => inPage(new Worker(url))).finally(() => URL.revokeObjectURL(url));
  }

  /**
   * A worker gets no job until it has reported, so one that is late can simply be ended.
   * @param {() => PoolWorker | Promise<PoolWorker>} create
   */
  async #attempt(create) {
    try {
      const worker = await create();
      this.#all.add(worker);
      if (!this.isClosed && (await worker.reports())) return worker;
      this.end([worker]);
    } catch {
      // The host forbids this kind of worker.
    }
    return undefined;
  }

  /** @param {Iterable<PoolWorker>} workers */
  end(workers) {
    for (const worker of workers) {
      this.#all.delete(worker);
      worker.end();
    }
  }

  close() {
    this.isClosed = true;
    this.end(this.#all);
  }
}
