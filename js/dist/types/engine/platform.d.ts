/** True in Node, and in Bun and Deno, which have its built-in modules. */
export declare const hasNodeModules: () => boolean;
/**
 * One of Node's built-in modules, by a route that bundlers for the browser leave alone.
 * @param {string} name Such as `'fs'`.
 * @returns {Promise<any>}
 */
export declare function nodeModule(name: string): Promise<any>;
