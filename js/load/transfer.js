import { KerasmError } from '../engine/errors.js';
import { checkSize, fileOfPieces, readPieces } from './files.js';

/** @typedef {import('./load-model.js').LoadOptions} LoadOptions */

/** What all the files of one load share: its options, its progress, and its end. */
export class Transfer {
  loaded = 0;
  total = 0;
  /** @type {(() => void)[]} Run when the load ends, however it does. */
  cleanups = [];
  /** @type {((url: URL, init: RequestInit) => Promise<Response>) | undefined} Stands in for `fetch`. */
  fetch;
  #held = 0;
  /** @type {AbortController | undefined} */
  #stopper;

  /** @param {LoadOptions} options */
  constructor(options) {
    this.options = options;
    this.callerSignal = options.signal ?? options.requestInit?.signal;
  }

  /** Fires on the caller's abort, and when the load ends with downloads under way. */
  get signal() {
    if (!this.#stopper) {
      const stopper = new AbortController();
      const stop = () => stopper.abort();
      this.#stopper = stopper;
      this.callerSignal?.addEventListener('abort', stop);
      this.cleanups.push(stop, () => this.callerSignal?.removeEventListener('abort', stop));
      if (this.callerSignal?.aborted) stop();
    }
    return this.#stopper.signal;
  }

  checkAborted() {
    if (!this.callerSignal?.aborted) return;
    throw new KerasmError('aborted', 'The load was aborted.', { cause: this.callerSignal.reason });
  }

  /**
   * @param {number} loaded More bytes that have arrived.
   * @param {number} total More bytes that are expected.
   */
  advance(loaded, total) {
    this.loaded += loaded;
    this.total += total;
    this.options.onProgress?.({ loaded: this.loaded, total: this.total });
  }

  /**
   * Takes a stream into memory.
   * @param {string} name
   * @param {ReadableStream<Uint8Array> | null} stream
   * @param {number} expected Its likely size, or 0.
   */
  async receive(name, stream, expected) {
    const { maxMemory } = this.options;
    checkSize(name, this.#held + expected, maxMemory);
    this.total += expected;
    let owed = expected;
    const onPiece = (/** @type {number} */ length) => {
      const unforeseen = Math.max(length - owed, 0);
      owed -= length - unforeseen;
      this.#held += length;
      checkSize(name, this.#held, maxMemory);
      this.advance(length, unforeseen);
    };
    const pieces = stream ? await readPieces(stream, this.signal, onPiece) : [];
    if (owed) this.advance(0, -owed);
    return fileOfPieces(name, pieces);
  }

  close() {
    for (const cleanup of this.cleanups.splice(0)) cleanup();
  }
}

/**
 * Passes our own errors on, and explains any other.
 * @param {string} code
 * @param {string} what
 * @param {any} cause
 */
export function explain(code, what, cause) {
  if (cause instanceof KerasmError) return cause;
  const detail = [cause?.message ?? cause, cause?.cause?.message].filter(Boolean).join(': ');
  return new KerasmError(code, `${what}: ${detail}`, { cause });
}
