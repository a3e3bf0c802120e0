// The bytes of a picture or sound file, and which of the two it is.
import { KerasmError } from '../../engine/errors.js';
import { openSource } from '../../load/sources.js';
import { explain, Transfer } from '../../load/transfer.js';
import { checkBytes } from '../checks.js';

/**
 * A URL, a `Response`, a `Blob` or `File`, bytes, or in Node a path.
 * @typedef {string | URL | Response | Blob | ArrayBufferLike | ArrayBufferView} FileSource
 */

/** @param {any} source */
export const isFileSource = (source) =>
  typeof source === 'string' ||
  source instanceof URL ||
  typeof source?.byteLength === 'number' ||
  typeof source?.arrayBuffer === 'function';

/** @param {FileSource} source */
export async function readBytes(source) {
  const transfer = new Transfer({ onProgress: ({ total }) => checkBytes(total, 'A file') });
  try {
    const file = await openSource(source, transfer);
    const bytes = new Uint8Array(file.size);
    file.read(0, bytes);
    return bytes;
  } catch (cause) {
    throw explain('bad-input', 'Cannot read the file', cause);
  } finally {
    transfer.close();
  }
}

/** @param {Uint8Array} bytes */
export const viewOf = (bytes) => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/**
 * @param {Uint8Array} bytes
 * @param {number} start
 * @param {number} [length]
 */
export const tagAt = (bytes, start, length = 4) =>
  String.fromCharCode(...bytes.subarray(start, start + length));

/** How many of a file's first bytes `kindOf` needs. */
export const SIGNATURE_BYTES = 12;

/** @param {Uint8Array} bytes */
export function kindOf(bytes) {
  if (tagAt(bytes, 0, 3) === '\xff\xd8\xff') return 'JPEG';
  if (tagAt(bytes, 0) === '\x89PNG') return 'PNG';
  return tagAt(bytes, 8) === 'WAVE' ? 'WAV' : undefined;
}

/** @param {string} kind */
export const damaged = (kind) =>
  new KerasmError('bad-input', `The ${kind} file is damaged or cut off.`);
