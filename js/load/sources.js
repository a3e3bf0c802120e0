import { KerasmError } from '../engine/errors.js';
import { hasNodeModules } from '../engine/platform.js';
import { fileOfPieces, fileOfText } from './files.js';
import { fileOfResponse, fileOfUrl } from './network.js';

/** @typedef {import('./files.js').SourceFile} SourceFile */
/** @typedef {import('./transfer.js').Transfer} Transfer */

/**
 * @param {Blob & {name?: string}} blob
 * @param {Transfer} transfer
 */
export const fileOfBlob = (blob, transfer) =>
  transfer.receive(blob.name || 'blob', blob.stream(), blob.size);

/**
 * As Python writes it, with NaN and Infinity.
 * @param {object} json
 */
function pythonJson(json) {
  const mark = `number ${Math.random()} `;
  const text = JSON.stringify(json, (_, value) =>
    typeof value === 'bigint' || (typeof value === 'number' && !Number.isFinite(value))
      ? mark + value
      : value,
  );
  return text.replace(new RegExp(`"${mark}([-\\w]+)"`, 'g'), '$1');
}

/**
 * @param {any} source
 * @param {Transfer} transfer
 * @returns {Promise<SourceFile>}
 */
export async function openSource(source, transfer) {
  if (typeof source === 'string' || source instanceof URL) {
    const text = String(source);
    if (/^\s*\{\s*"/.test(text)) return fileOfText('JSON', text);
    const isPath = hasNodeModules() && !/^(https?|data|blob):/i.test(text);
    if (!isPath) return fileOfUrl(source, transfer);
    const { fileOfPath } = await import('./disk.js'); // which a page never needs
    return fileOfPath(source, transfer);
  }
  if (ArrayBuffer.isView(source) || typeof source?.byteLength === 'number') {
    const bytes = new Uint8Array(source.buffer ?? source, source.byteOffset, source.byteLength);
    transfer.advance(bytes.length, bytes.length);
    return fileOfPieces('bytes', [bytes]);
  }
  // By their members, so that objects from other realms and libraries work too.
  if (source?.then) return openSource(await source, transfer);
  if (source?.headers?.get && 'ok' in source) return fileOfResponse(source, transfer);
  if (typeof source?.stream === 'function') return fileOfBlob(source, transfer);
  if (typeof source?.[0]?.stream === 'function') {
    const files = Array.from(source);
    if (files.length === 1) return fileOfBlob(files[0], transfer);
    return (await import('./folders.js')).folderOfFiles(files, transfer);
  }
  if (source && typeof source === 'object' && !(Symbol.iterator in source)) {
    return fileOfText('JSON', pythonJson(source));
  }
  throw new KerasmError(
    'bad-argument',
    'Expected a URL, a path, a Response, a Blob, a list of Files, bytes or a model JSON, ' +
      `but got ${source?.length === 0 ? 'an empty list' : source === null ? 'null' : typeof source}.`,
  );
}
