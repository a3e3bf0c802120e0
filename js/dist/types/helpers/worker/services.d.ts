export type Locator = import('../../index.js').LoadOptions['wasm'];
/** @param {string} url */
export declare function importCustomObjects(url: string): Promise<any>;
/**
 * @param {(...args: any[]) => Promise<{model: unknown, wasm: Locator}>} load
 * @param {(model: any, id: number) => object | undefined} [standIn] Gives an object whose methods
 *   take the place of the model's. It may also have `predictFrame`.
 */
export declare function modelServices(load: (...args: any[]) => Promise<{
    model: unknown;
    wasm: Locator;
}>, standIn?: (model: any, id: number) => object | undefined): import("./channel.js").Services;
