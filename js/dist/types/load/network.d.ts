export type SourceFile = import('./files.js').SourceFile;
export type Transfer = import('./transfer.js').Transfer;
/**
 * @param {Response} response
 * @param {Transfer} transfer
 * @param {URL} [asked]
 * @param {string} [origin]
 * @returns {Promise<SourceFile>}
 */
export declare function fileOfResponse(response: Response, transfer: Transfer, asked?: URL, origin?: string): Promise<SourceFile>;
/**
 * @param {string | URL} address
 * @param {Transfer} transfer
 */
export declare function fileOfUrl(address: string | URL, transfer: Transfer): Promise<import("./files.js").SourceFile>;
