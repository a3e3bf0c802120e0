import { KerasmError } from '../../engine/errors.js';
import { Channel } from './channel.js';
import { startWorker } from './start.js';

/** The page's end of one worker, which ends with the last model in it. */
export class Connection {
  /** @type {import('./start.js').AnyWorker | undefined} */
  #worker;
  #channel;
  #ending = new AbortController();
  /** The models in the worker, and the calls that may add one. */
  #references = 0;

  /** @param {import('./channel.js').Services} services */
  constructor(services) {
    this.#channel = new Channel(
      { postMessage: (message, moved) => this.#worker?.postMessage(message, moved) },
      services,
    );
  }

  /** @param {typeof startWorker} [start] */
  async start(start = startWorker) {
    this.#worker = await start(
      {
        onMessage: (message) => this.#channel.receive(message),
        onFailure: (reason) =>
          this.end(new KerasmError('worker', `The worker stopped: ${reason}.`)),
      },
      this.#ending.signal,
    );
  }

  /**
   * An idle worker does not keep Node alive.
   * @param {string} service
   * @param {...unknown} args
   */
  async call(service, ...args) {
    this.#worker?.ref?.();
    try {
      return await this.#channel.call(service, ...args);
    } finally {
      // A worker that is ending must keep Node alive, or `end` would never settle.
      if (this.#channel.isIdle && !this.#ending.signal.aborted) this.#worker?.unref?.();
    }
  }

  /**
   * Calls a service that makes a model, which `release` must let go.
   * @param {string} service
   * @param {...unknown} args
   */
  async acquire(service, ...args) {
    this.#references++;
    try {
      return await this.call(service, ...args);
    } catch (error) {
      await this.#drop();
      throw error;
    }
  }

  /** Calls made before this one still finish. @param {number} id */
  async release(id) {
    await this.call('dispose', id).catch(() => {}); // A worker that has stopped holds nothing.
    await this.#drop();
  }

  async #drop() {
    if (--this.#references > 0) return;
    await this.end(new KerasmError('disposed', 'The model has been disposed.'));
  }

  /**
   * Stops the worker, whatever it is doing. Its own threads end with it.
   * @param {KerasmError} reason What pending and later calls fail with.
   */
  async end(reason) {
    this.#ending.abort(reason);
    this.#channel.close(reason);
    await this.#worker?.terminate();
  }
}
