// Calls between a page and its worker, in either direction, as promises.
import { KerasmError } from '../../engine/errors.js';
import { trimmed } from './trim.js';

/** @typedef {{postMessage(message: unknown, transfer?: any): void}} Port */
/** @typedef {Record<string, (...args: any[]) => unknown>} Services */

/** A result whose typed arrays move to the other side, rather than being copied. */
export class Moved {
  /** @param {unknown} value */
  constructor(value) {
    this.value = value;
  }

  buffers() {
    const buffers = new Set();
    const visit = (/** @type {any} */ item) => {
      if (ArrayBuffer.isView(item)) buffers.add(item.buffer);
      else if (item && typeof item === 'object') Object.values(item).forEach(visit);
    };
    visit(this.value);
    return [...buffers];
  }
}

export class Channel {
  /** @type {Map<number, {resolve(value: any): void, reject(error: unknown): void}>} */
  #pending = new Map();
  #nextId = 0;
  #port;
  #services;
  /** @type {KerasmError | undefined} */
  #closure;

  /**
   * @param {Port} port
   * @param {Services} services What the other side may call.
   */
  constructor(port, services) {
    this.#port = port;
    this.#services = services;
  }

  get isIdle() {
    return this.#pending.size === 0;
  }

  /**
   * @param {string} service
   * @param {...unknown} args
   * @returns {Promise<any>}
   */
  call(service, ...args) {
    if (this.#closure) return Promise.reject(this.#closure);
    return new Promise((resolve, reject) => {
      const id = this.#nextId++;
      try {
        this.#port.postMessage(...trimmed({ id, service, args }));
      } catch (cause) {
        const reason = /** @type {Error} */ (cause).message;
        throw new KerasmError('bad-argument', `Only plain data reaches a worker: ${reason}`, {
          cause,
        });
      }
      this.#pending.set(id, { resolve, reject });
    });
  }

  /** @param {any} message */
  receive(message) {
    if (message.service) return void this.#serve(message);
    const { id, value, failure } = message;
    const caller = this.#pending.get(id);
    this.#pending.delete(id);
    if (failure) caller?.reject(new KerasmError(failure.code, failure.message));
    else caller?.resolve(value);
  }

  /** Fails every call, pending or to come. @param {KerasmError} error */
  close(error) {
    this.#closure ??= error;
    for (const { reject } of this.#pending.values()) reject(error);
    this.#pending.clear();
  }

  /** @param {{id: number, service: string, args: unknown[]}} request */
  async #serve({ id, service, args }) {
    try {
      const value = await this.#services[service](...args);
      if (value instanceof Moved)
        this.#port.postMessage({ id, value: value.value }, value.buffers());
      else this.#port.postMessage(...trimmed({ id, value }));
    } catch (thrown) {
      const code = thrown instanceof KerasmError ? thrown.code : 'host-failed';
      const message = String(/** @type {Error} */ (thrown)?.message ?? thrown);
      this.#port.postMessage({ id, failure: { code, message } });
    }
  }
}
