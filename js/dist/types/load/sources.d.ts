export type SourceFile = import('./files.js').SourceFile;
export type Transfer = import('./transfer.js').Transfer;
/**
 * @param {any} source
 * @param {Transfer} transfer
 * @returns {Promise<SourceFile>}
 */
export declare function openSource(source: any, transfer: Transfer): Promise<SourceFile>;
