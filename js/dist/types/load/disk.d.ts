export type SourceFile = import('./files.js').SourceFile;
export type Transfer = import('./transfer.js').Transfer;
export type FileSystem = typeof import('node:fs');
/**
 * @param {string | URL} source A path, or a `file:` URL.
 * @param {Transfer} transfer
 * @returns {Promise<SourceFile>}
 */
export declare function fileOfPath(source: string | URL, transfer: Transfer): Promise<SourceFile>;
