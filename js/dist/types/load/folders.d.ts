export type SourceFile = import('./files.js').SourceFile;
export type Transfer = import('./transfer.js').Transfer;
/** @typedef {import('./files.js').SourceFile} SourceFile */
/** @typedef {import('./transfer.js').Transfer} Transfer */
/**
 * @param {string} name
 * @param {string[]} paths
 * @param {SourceFile['open']} open
 * @returns {SourceFile}
 */
export declare const folderOf: (name: string, paths: string[], open: SourceFile['open']) => SourceFile;
/**
 * Files that were picked or dropped together. Only those that the model needs are read.
 * @param {File[]} files
 * @param {Transfer} transfer
 */
export declare function folderOfFiles(files: File[], transfer: Transfer): import("./files.js").SourceFile;
