export type SourceFile = import('./files.js').SourceFile;
export type Transfer = import('./transfer.js').Transfer;
/** @typedef {import('./files.js').SourceFile} SourceFile */
/** @typedef {import('./transfer.js').Transfer} Transfer */
/**
 * @param {Blob & {name?: string}} blob
 * @param {Transfer} transfer
 */
export declare const fileOfBlob: (blob: Blob & {
    name?: string;
}, transfer: Transfer) => Promise<import("./files.js").SourceFile>;
/**
 * @param {any} source
 * @param {Transfer} transfer
 * @returns {Promise<SourceFile>}
 */
export declare function openSource(source: any, transfer: Transfer): Promise<SourceFile>;
