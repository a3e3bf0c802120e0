import { KerasmError } from '../engine/errors.js';
import { MAX_FILE_BYTES } from '../engine/layout.js';

/**
 * Bytes that the core can read ranges of. A folder's name ends in "/", and its bytes list it.
 * @typedef {object} SourceFile
 * @property {string} name
 * @property {number} size
 * @property {(offset: number, to: Uint8Array) => void} read
 * @property {(path: string) => Promise<SourceFile | undefined>} [open] A file beside or inside it.
 */

/**
 * A file in memory. The pieces of a download are read where they lie, and never joined.
 * @param {string} name
 * @param {Uint8Array[]} pieces
 * @returns {SourceFile}
 */
export function fileOfPieces(name, pieces) {
  let size = 0;
  const ends = pieces.map((piece) => {
    size += piece.length;
    return size;
  });
  return {
    name,
    size,
    read(offset, to) {
      let index = 0;
      for (let high = ends.length - 1; index < high; ) {
        const middle = (index + high) >> 1;
        if (ends[middle] > offset) high = middle;
        else index = middle + 1;
      }
      for (let done = 0; done < to.length; index++) {
        const start = offset + done - ends[index] + pieces[index].length;
        const part = pieces[index].subarray(start, start + to.length - done);
        if (!part.length && offset + done < ends[index])
          throw new Error('Its buffer was detached.');
        to.set(part, done);
        done += part.length;
      }
    },
  };
}

/**
 * @param {string} name
 * @param {string} text
 */
export const fileOfText = (name, text) => fileOfPieces(name, [new TextEncoder().encode(text)]);

/**
 * Refuses a file that is too large to take into memory.
 * @param {string} name
 * @param {number} size
 * @param {number} [maxMemory]
 */
export function checkSize(name, size, maxMemory) {
  if (size > MAX_FILE_BYTES) {
    throw new KerasmError('limit', `"${name}" has ${size} bytes; the limit is 16 GiB.`);
  }
  if (maxMemory && size > maxMemory) {
    throw new KerasmError(
      'out-of-memory',
      `"${name}" brings the files in memory to ${size} bytes, but maxMemory is ${maxMemory}.`,
    );
  }
}

/**
 * Reads a stream to its end. `onPiece` may throw, which cancels it, and so does `signal`.
 * @param {ReadableStream<Uint8Array>} stream
 * @param {AbortSignal} signal
 * @param {(length: number) => void} onPiece
 */
export async function readPieces(stream, signal, onPiece) {
  const reader = stream.getReader();
  const cancel = () => reader.cancel().catch(() => {});
  const pieces = [];
  signal.addEventListener('abort', cancel);
  try {
    for (;;) {
      signal.throwIfAborted();
      const { done, value } = await reader.read();
      if (done) break;
      pieces.push(value);
      onPiece(value.length);
    }
    signal.throwIfAborted();
    return pieces;
  } catch (error) {
    cancel();
    throw error;
  } finally {
    signal.removeEventListener('abort', cancel);
  }
}
