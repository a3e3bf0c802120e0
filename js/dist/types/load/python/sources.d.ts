export type SourceFile = import('../files.js').SourceFile;
export type Transfer = import('../transfer.js').Transfer;
/**
 * @param {any} python A script or notebook, or a list of them with the main one first.
 * @param {string | undefined} architecture
 * @param {Transfer} transfer
 * @returns {Promise<string>} `{modules: [{name, file, tree}], architecture}`
 */
export declare function readPython(python: any, architecture: string | undefined, transfer: Transfer): Promise<string>;
