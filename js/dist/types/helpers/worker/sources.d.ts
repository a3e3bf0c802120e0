/** A worker would resolve it against its own script. @param {string | URL} url */
export declare function absolute(url: string | URL): string;
/**
 * @param {any} source
 * @returns {Promise<any>}
 */
export declare function packSource(source: any): Promise<any>;
/**
 * The `python` option may also be a list of any sources, or the code itself.
 * @param {any} python
 * @returns {Promise<any>}
 */
export declare function packPython(python: any): Promise<any>;
/**
 * @param {any} packed
 * @returns {any}
 */
export declare function unpackSource({ value, href, url, init, body, blob, name, path, list }: any): any;
