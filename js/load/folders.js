// Folders as sources. They load on demand, since most pages name one file.
import { fileOfText } from './files.js';
import { fileOfBlob } from './sources.js';

/** @typedef {import('./files.js').SourceFile} SourceFile */
/** @typedef {import('./transfer.js').Transfer} Transfer */

/**
 * @param {string} name
 * @param {string[]} paths
 * @param {SourceFile['open']} open
 * @returns {SourceFile}
 */
export const folderOf = (name, paths, open) => ({
  ...fileOfText(`${name}/`, paths.map((path) => `${path}\0`).join('')),
  open,
});

/**
 * Files that were picked or dropped together. Only those that the model needs are read.
 * @param {File[]} files
 * @param {Transfer} transfer
 */
export function folderOfFiles(files, transfer) {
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
