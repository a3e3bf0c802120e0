import { FILE_MISSING, FILE_PENDING } from '../engine/layout.js';
import { fileOfPieces, readPieces } from './files.js';

/** @typedef {import('./files.js').SourceFile} SourceFile */
/** @typedef {import('../engine/engine.js').Engine} Engine */

const PARALLEL_REQUESTS = 8;
/** Compressed bytes fed at a time. One piece can grow a thousandfold before it can be stopped. */
const INFLATE_STEP = 32768;

/** The files of one load, by the handles that the core knows them by (src/formats/file.h). */
export class FileTable {
  /** The sizes of all the files so far. */
  bytes = 0;
  /** @type {SourceFile[]} */
  #files = [];
  /** @type {Map<string, number>} The handle that answers each request. */
  #answers = new Map();
  /** @type {Map<string, () => Promise<SourceFile | undefined> | undefined>} */
  #requests = new Map();

  /** @param {import('./transfer.js').Transfer} transfer */
  constructor(transfer) {
    this.transfer = transfer;
  }

  /** @param {SourceFile} file */
  add(file) {
    this.bytes += file.size;
    return this.#files.push(file);
  }

  /**
   * Serves the core's callbacks during `load`.
   * @param {Engine} engine
   * @param {() => number} load
   */
  serve(engine, load) {
    const callbacks = this.#callbacks(engine);
    Object.assign(engine.host, callbacks);
    this.#requests.clear();
    try {
      return load();
    } finally {
      for (const name in callbacks) delete engine.host[name];
    }
  }

  /** Fetches or inflates all that the last attempt had to wait for. */
  async answerRequests() {
    const queue = this.#requests.entries();
    const work = async () => {
      for (const [key, task] of queue) {
        const file = await task();
        this.#answers.set(key, file ? this.add(file) : FILE_MISSING);
      }
    };
    await Promise.all(Array.from({ length: PARALLEL_REQUESTS }, work));
  }

  /**
   * @param {string} key
   * @param {() => Promise<SourceFile | undefined> | undefined} task
   */
  #ask(key, task) {
    if (!this.#answers.has(key)) this.#requests.set(key, task);
    return this.#answers.get(key) ?? FILE_PENDING;
  }

  /**
   * @param {Engine} engine
   * @returns {Engine['host']}
   */
  #callbacks(engine) {
    return {
      describeFile: (handle, name, capacity) => {
        const file = this.#files[handle - 1];
        engine.bytes().set(engine.encode(`${file.name}\0`).subarray(-capacity), name >>> 0);
        return file.size;
      },
      readFile: (handle, offset, to, size) => {
        try {
          this.#files[handle - 1].read(
            offset,
            engine.bytes().subarray(to >>> 0, (to >>> 0) + size),
          );
          return true;
        } catch (error) {
          engine.hostError = error;
          return false;
        }
      },
      openFile: (handle, address) => {
        const { open } = this.#files[handle - 1];
        const path = engine.text(address);
        return open ? this.#ask(`${handle}/${path}`, () => open(path)) : FILE_MISSING;
      },
      inflateFile: (handle, offset, size, most, hasHeader) =>
        this.#ask(`${handle} ${offset} ${size} ${most} ${hasHeader}`, () =>
          this.#inflate(this.#files[handle - 1], offset, size, most, hasHeader),
        ),
    };
  }

  /**
   * @param {SourceFile} file
   * @param {number} offset
   * @param {number} size
   * @param {number} most
   * @param {number} hasHeader
   */
  async #inflate(file, offset, size, most, hasHeader) {
    const { readable, writable } = new DecompressionStream(hasHeader ? 'deflate' : 'deflate-raw');
    const writer = writable.getWriter();
    const feed = async () => {
      for (let done = 0; done < size; done += INFLATE_STEP) {
        const piece = new Uint8Array(Math.min(size - done, INFLATE_STEP));
        file.read(offset + done, piece);
        await writer.write(piece);
      }
      await writer.close();
    };
    feed().catch((error) => writer.abort(error).catch(() => {}));
    let inflated = 0;
    const count = (/** @type {number} */ length) => {
      inflated += length;
      if (inflated > most) throw new RangeError();
    };
    return readPieces(readable, this.transfer.signal, count).then(
      (pieces) => fileOfPieces(file.name, pieces),
      () => undefined, // the core reports it, by name
    );
  }
}
