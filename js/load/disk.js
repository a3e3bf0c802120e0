import { nodeModule } from '../engine/platform.js';
import { fileOfPieces } from './files.js';
import { folderOf } from './folders.js';
import { explain } from './transfer.js';

/** @typedef {import('./files.js').SourceFile} SourceFile */
/** @typedef {import('./transfer.js').Transfer} Transfer */
/** @typedef {typeof import('node:fs')} FileSystem */

/** A file this small is read at once. Larger ones are read in ranges, straight into place. */
const SMALL_FILE = 1 << 20;

/**
 * @param {FileSystem} fs
 * @param {string} path
 * @param {string} name
 * @param {number} size
 * @param {Transfer} transfer
 * @returns {SourceFile}
 */
function fileOfRanges(fs, path, name, size, transfer) {
  const descriptor = fs.openSync(path, 'r');
  transfer.cleanups.push(() => fs.closeSync(descriptor));
  return {
    name,
    size,
    read(offset, to) {
      for (let done = 0; done < to.length; ) {
        const count = fs.readSync(descriptor, to, done, to.length - done, offset + done);
        if (!count) throw new Error('It was truncated while it was being read.');
        done += count;
      }
    },
  };
}

/**
 * @param {string | URL} source A path, or a `file:` URL.
 * @param {Transfer} transfer
 * @returns {Promise<SourceFile>}
 */
export async function fileOfPath(source, transfer) {
  /** @type {FileSystem} */
  const fs = await nodeModule('fs');
  /** @type {typeof import('node:path')} */
  const { basename, dirname, join, resolve } = await nodeModule('path');

  /** @param {string} path */
  function open(path) {
    const stats = fs.statSync(path);
    const name = basename(path);
    const folder = stats.isDirectory() ? path : dirname(path);
    const openInside = async (/** @type {string} */ relative) => {
      const inner = join(folder, relative);
      return fs.existsSync(inner) && fs.statSync(inner).isFile() ? open(inner) : undefined;
    };
    if (stats.isDirectory()) return folderOf(name, fs.readdirSync(path), openInside);
    const file =
      stats.size > SMALL_FILE
        ? fileOfRanges(fs, path, name, stats.size, transfer)
        : fileOfPieces(name, [fs.readFileSync(path)]);
    file.open = openInside;
    transfer.advance(file.size, file.size);
    return file;
  }

  try {
    const isUrl = String(source).startsWith('file:');
    const path = resolve(isUrl ? (await nodeModule('url')).fileURLToPath(source) : source);
    // TensorFlow names a checkpoint by the prefix of its files.
    return open(!fs.existsSync(path) && fs.existsSync(`${path}.index`) ? `${path}.index` : path);
  } catch (cause) {
    throw explain('bad-file', `Cannot read "${source}"`, cause);
  }
}
