import { KerasmError, STATUS_CODES } from './errors.js';
import { CALLBACKS } from './layout.js';
import { hostRefusal } from './refusals.js';

/** Thrown through the wasm frames by `km_fail`, which leaves the details in C. */
const UNWIND = Symbol('unwind');

/** A module's memory, as the Makefile links it. */
export const PAGE = 65536;
export const FIRST_PAGES = 32;
export const ALL_PAGES = 65536;

/** Less than this is not worth a move to a new memory. */
export const TOLERATED_WASTE = 32 << 20;

/**
 * Only a full collection frees a memory, and dropping one does not bring that nearer. This buffer
 * does, and as it is never touched it takes no real memory.
 * @param {number} size Of the dropped memory.
 */
function promptCollection(size) {
  try {
    new ArrayBuffer(Math.min(size, 256 << 20));
  } catch {
    // A host that refuses it has already collected.
  }
}

/**
 * One instance of a wasm module. Addresses may be above 2 GB, where wasm hands them over as
 * negative numbers: apply `>>> 0` to each one that comes from `call` or reaches a host callback.
 */
export class Engine {
  /**
   * Serves the module's imports by name. One that fails puts its error in `hostError`, and returns
   * a status on which C fails with `KM_HOST_FAILED`.
   * @type {Record<string, (...args: any[]) => any>}
   */
  host = {
    unwind: () => {
      throw UNWIND;
    },
    attempt: (body, context) => {
      const stack = this.exports.km_get_stack();
      try {
        this.exports.km_invoke(body, context);
        return true;
      } catch (thrown) {
        if (thrown !== UNWIND) throw thrown;
        this.exports.km_set_stack(stack);
        return false;
      }
    },
    parseNumber: (text, length) => Number(this.text(text, length)),
    printNumber: (number, digits) => this.bytes().set(this.encode(String(number)), digits >>> 0),
    now: () => performance.now(),
  };

  /** @type {Record<string, (...args: any[]) => any>} */
  exports = {};
  /** @type {unknown} What a host callback threw. */
  hostError;
  /** How many threads run its plans. */
  threads = 1;
  /** @type {import('./threads.js').Pool | undefined} */
  pool;
  /** How many host callbacks are running. It cannot move to another memory under one. */
  callbacks = 0;
  /** @type {WeakMap<object, any>} Lasting views belong here, or they would hold a memory it left. */
  views = new WeakMap();
  /** @type {(() => boolean) | undefined} Asked when the last reference goes. */
  isKept;
  /** @type {import('./modules.js').WasmLocator | undefined} How its module was found. */
  locate;
  /** @type {WebAssembly.Module} */
  module = {};

  #references = 0;
  #bytes = new Uint8Array(0);
  #encoder = new TextEncoder();
  #decoder = new TextDecoder('utf-8', { ignoreBOM: true });

  /**
   * @param {WebAssembly.Memory} memory
   */
  constructor(memory) {
    this.memory = memory;
    this.isShared = !(memory.buffer instanceof ArrayBuffer);
  }

  /** @param {WebAssembly.Memory} memory */
  imports(memory) {
    // Loading and custom layers add their callbacks later, so each is looked up when it is called.
    /** @type {(name: string) => (...args: any[]) => any} */
    const callback =
      (name) =>
      (...args) => {
        this.callbacks++;
        try {
          return this.host[name](...args);
        } finally {
          this.callbacks--;
        }
      };
    const host = Object.fromEntries(CALLBACKS.map((name) => [name, callback(name)]));
    return { host, env: { memory } };
  }

  /** @param {WebAssembly.Module} module */
  async start(module) {
    this.module = module;
    try {
      const instance = await WebAssembly.instantiate(module, this.imports(this.memory));
      this.exports = /** @type {any} */ (instance.exports);
    } catch (cause) {
      throw hostRefusal(cause, 'another model');
    }
    this.exports._initialize(); // C's constructors, which set up the heap
    this.exports.km_start(Math.random() * 2 ** 32);
    return this;
  }

  retain() {
    this.#references++;
    return this;
  }

  release() {
    if (!--this.#references && !this.isKept?.()) {
      this.pool?.end();
      this.forgetMemory();
    } else if (this.bytes().length > TOLERATED_WASTE) {
      import('./relocate.js').then(({ shrink }) => shrink(this)).catch(() => {});
    }
  }

  /** Lets the memory be collected, whoever still holds the engine. */
  forgetMemory() {
    const size = this.bytes().length;
    this.memory = this.exports = /** @type {any} */ ({});
    this.#bytes = new Uint8Array(0);
    this.views = new WeakMap();
    promptCollection(size);
  }

  /**
   * Calls an export, and turns its failure into a `KerasmError`.
   * @param {string} name
   * @param {...(number | bigint | boolean)} args
   * @returns {any}
   */
  call(name, ...args) {
    const stack = this.exports.km_get_stack();
    try {
      return this.exports[name](...args);
    } catch (thrown) {
      const error = this.recover(thrown, stack);
      if (this.pool?.makeRoom(error)) return this.call(name, ...args);
      throw error;
    }
  }

  /**
   * Readies the instance for more calls after one threw, and returns the error to pass on.
   * @param {unknown} thrown
   * @param {number} stack What `km_get_stack` gave before that call.
   */
  recover(thrown, stack) {
    this.exports.km_set_stack(stack);
    if (thrown !== UNWIND) return thrown;
    const code = STATUS_CODES[this.exports.km_error_status()];
    const text = this.text(this.exports.km_error_message());
    const message = text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));
    const cause = this.hostError;
    this.hostError = undefined;
    if (code !== 'host-failed' || cause === undefined) return new KerasmError(code, message);
    if (cause instanceof KerasmError) return cause;
    const detail = cause instanceof Error ? cause.message : String(cause);
    return new KerasmError(code, `${message} ${detail}`, { cause });
  }

  /** All of memory. Take it anew after each call, since growth replaces it. */
  bytes() {
    // Growth empties the old view, except of shared memory.
    if (this.isShared ? this.#bytes.buffer !== this.memory.buffer : this.#bytes.length === 0) {
      this.#bytes = new Uint8Array(this.memory.buffer);
    }
    return this.#bytes;
  }

  /**
   * @param {number} address
   * @param {number} count
   */
  ints(address, count) {
    return new Int32Array(this.bytes().buffer, address >>> 0, count);
  }

  /**
   * Reads UTF-8, up to a NUL unless `length` is given.
   * @param {number} address
   * @param {number} [length]
   */
  text(address, length) {
    const bytes = this.bytes();
    const start = address >>> 0;
    const end = length === undefined ? bytes.indexOf(0, start) : start + length;
    return this.#decoder.decode(
      this.isShared ? bytes.slice(start, end) : bytes.subarray(start, end),
    );
  }

  /**
   * Reads and frees text that an export returned.
   * @param {number} address
   */
  takeText(address) {
    const text = this.text(address);
    this.exports.km_free(address);
    return text;
  }

  /** @param {string} text */
  encode(text) {
    return this.#encoder.encode(text);
  }

  /**
   * Lends `use` a copy of `data` in wasm memory, with a NUL after it.
   * @template T
   * @param {string | ArrayBufferView} data
   * @param {(address: number, length: number) => T} use
   */
  withCopy(data, use) {
    const source =
      typeof data === 'string'
        ? this.encode(data)
        : new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    const address = this.call('km_host_allocate', Math.min(source.length + 1, 2 ** 31)) >>> 0;
    try {
      const bytes = this.bytes();
      bytes.set(source, address);
      bytes[address + source.length] = 0;
      return use(address, source.length);
    } finally {
      this.exports.km_free(address);
    }
  }
}
