import { KerasmError } from '../engine/errors.js';
import { hasNodeModules } from '../engine/platform.js';
import { fileOfPieces, fileOfText, folderOf } from './files.js';
import { fileOfResponse, fileOfUrl } from './network.js';

/** @typedef {import('./files.js').SourceFile} SourceFile */
/** @typedef {import('./transfer.js').Transfer} Transfer */

/**
 * @param {Blob & {name?: string}} blob
 * @param {Transfer} transfer
 */
const fileOfBlob = (blob, transfer) =>
  transfer.receive(blob.name || 'blob', blob.stream(), blob.size);

/**
 * Files that were picked or dropped together. Only those that the model needs are read.
 * @param {File[]} files
 * @param {Transfer} transfer
 */
function folderOfFiles(files, transfer) {
  const byPath = new Map(files.map((file) => [file.webkitRelativePath || file.name, file]));
  /**
   * @param {string} folder
   * @returns {NonNullable<SourceFile['open']>}
   */
  const openIn = (folder) => async (relative) => {
    const path = folder + relative;
    // Files that were picked one by one have lost their folders.
    const blob = byPath.get(path) ?? byPath.get(path.slice(path.lastIndexOf('/') + 1));
    if (!blob) return undefined;
    const file = await fileOfBlob(blob, transfer);
    file.name = path;
    file.open = openIn(path.slice(0, path.lastIndexOf('/') + 1));
    return file;
  };
  return folderOf('the list of files', [...byPath.keys()], openIn(''));
}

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
    return files.length === 1 ? fileOfBlob(files[0], transfer) : folderOfFiles(files, transfer);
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
