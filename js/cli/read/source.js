import { createReadStream, statSync } from 'node:fs';
import { inputError, quote, usageError } from '../terminal.js';

/** A file or standard input, read a piece at a time. */
export class Source {
  bytesRead = 0;
  /** @type {Buffer} */
  #ahead = Buffer.alloc(0);
  /** @type {AsyncIterator<Buffer>} */
  #pieces;

  /** @param {string} path `-` for standard input. */
  constructor(path) {
    const stats = path === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
    if (path !== '-' && (!stats || stats.isDirectory())) {
      throw inputError(`There is no input file ${quote(path)}.`);
    }
    this.name = stats ? path : 'standard input';
    this.size = stats?.size || Number.NaN;
    this.#pieces = (stats ? createReadStream(path) : process.stdin)[Symbol.asyncIterator]();
  }

  /** The next `count` bytes, or all that remain; they stay to be read. @param {number} count */
  async peek(count) {
    const pieces = [this.#ahead];
    for (let length = this.#ahead.length; length < count; ) {
      const { done, value } = await this.#pieces.next();
      if (done) break;
      pieces.push(value);
      length += value.length;
    }
    if (pieces.length > 1) this.#ahead = Buffer.concat(pieces);
    return this.#ahead.subarray(0, count);
  }

  /** @param {number} count */
  async take(count) {
    const bytes = await this.peek(count);
    this.#ahead = this.#ahead.subarray(bytes.length);
    this.bytesRead += bytes.length;
    return bytes;
  }

  /**
   * The rest as text, in pieces. A byte order mark overrules `encoding`, and is dropped.
   * @param {string} [encoding]
   */
  async *text(encoding) {
    const decoder = await this.#decoder(encoding);
    while ((await this.peek(1)).length) {
      yield decoder.decode(await this.take(this.#ahead.length), { stream: true });
    }
    yield decoder.decode();
  }

  /**
   * @param {number} count How many bytes to look at.
   * @param {string} [encoding]
   */
  async peekText(count, encoding) {
    return (await this.#decoder(encoding)).decode(await this.peek(count));
  }

  async #decoder(encoding = 'utf-8') {
    const marks = { efbb: 'utf-8', fffe: 'utf-16le', feff: 'utf-16be' };
    const start = /** @type {keyof typeof marks} */ ((await this.peek(2)).toString('hex'));
    try {
      return new TextDecoder(marks[start] ?? encoding);
    } catch {
      throw usageError(`There is no --encoding ${quote(encoding)}.`);
    }
  }

  /**
   * @param {string} problem
   * @param {string} [place] Such as "line 3".
   */
  error(problem, place) {
    return inputError(`${this.name}${place ? `, ${place}` : ''}: ${problem}`);
  }

  close() {
    return this.#pieces.return?.();
  }
}
