import { closeSync, createReadStream, openSync, readSync, statSync } from 'node:fs';
import { inputError, quote, usageError } from '../terminal.js';

const [SMALLEST_PIECE, LARGEST_PIECE] = [1 << 16, 1 << 24];

/**
 * Gives pieces as a stream's iterator does, but of the size that `next` asks for, so that they
 * seldom need joining. It reads on this thread, since handing a piece over costs more.
 * @param {string} path Of a regular file.
 * @param {number} fileSize Only a hint, since a file may grow.
 * @returns {AsyncIterator<Buffer, unknown, number>}
 */
function piecesOf(path, fileSize) {
  const largest = Math.min(fileSize + SMALLEST_PIECE, LARGEST_PIECE);
  /** @type {number | undefined} */
  let file = openSync(path, 'r');
  const close = async () => {
    if (file !== undefined) closeSync(file);
    file = undefined;
    return /** @type {const} */ ({ done: true, value: undefined });
  };
  return {
    async next(size = SMALLEST_PIECE) {
      // Signals and finished writes get their turn.
      await new Promise(setImmediate);
      const piece = Buffer.allocUnsafeSlow(Math.min(size, largest));
      const length = file === undefined ? 0 : readSync(file, piece);
      return length ? { value: piece.subarray(0, length) } : close();
    },
    return: close,
  };
}

/** A file or standard input, read a piece at a time. */
export class Source {
  bytesRead = 0;
  /** @type {Buffer} */
  #ahead = Buffer.alloc(0);
  /** @type {AsyncIterator<Buffer, unknown, number>} */
  #pieces;

  /** @param {string} path `-` for standard input. */
  constructor(path) {
    const stats = path === '-' ? undefined : statSync(path, { throwIfNoEntry: false });
    if (path !== '-' && (!stats || stats.isDirectory())) {
      throw inputError(`There is no input file ${quote(path)}.`);
    }
    this.name = stats ? path : 'standard input';
    this.size = stats?.size || Number.NaN;
    this.#pieces = stats?.isFile()
      ? piecesOf(path, stats.size)
      : (stats ? createReadStream(path) : process.stdin)[Symbol.asyncIterator]();
  }

  /** The next `count` bytes, or all that remain; they stay to be read. @param {number} count */
  async peek(count) {
    const pieces = this.#ahead.length ? [this.#ahead] : [];
    for (let length = this.#ahead.length; length < count; ) {
      const { done, value } = await this.#pieces.next(
        length ? count - length : Math.max(count, SMALLEST_PIECE),
      );
      if (done) break;
      pieces.push(value);
      length += value.length;
    }
    this.#ahead = pieces.length === 1 ? pieces[0] : Buffer.concat(pieces);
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
