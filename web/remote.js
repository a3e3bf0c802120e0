/** @typedef {typeof import('./worker/model.js')} Methods */

/** The page's end of a worker that holds one model. Closing it stops even a long prediction. */
export class Remote {
  #worker = new Worker(new URL('worker.js', import.meta.url), { type: 'module' });
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #waiting = new Map();
  #calls = 0;

  /** @param {(progress: {loaded: number, total?: number | null}) => void} onProgress */
  constructor(onProgress) {
    this.#worker.onmessage = ({ data }) => {
      if (data.progress) return onProgress(data.progress);
      const call = this.#waiting.get(data.id);
      this.#waiting.delete(data.id);
      if ('error' in data) call?.reject(Object.assign(new Error(data.error), { code: data.code }));
      else call?.resolve(data.result);
    };
    this.#worker.onerror = ({ message }) => {
      const error = new Error(`The worker stopped: ${message ?? 'its script did not load'}.`);
      for (const call of this.#waiting.values()) call.reject(error);
    };
  }

  /**
   * @template {keyof Methods} Method
   * @param {Method} method
   * @param {Parameters<Methods[Method]>} args
   * @returns {Promise<Awaited<ReturnType<Methods[Method]>>>} Never settles once this is closed.
   */
  call(method, ...args) {
    return new Promise((resolve, reject) => {
      const id = this.#calls++;
      this.#worker.postMessage({ id, method, args });
      this.#waiting.set(id, { resolve, reject });
    });
  }

  close() {
    this.#worker.onmessage = null;
    this.#worker.terminate();
  }
}
