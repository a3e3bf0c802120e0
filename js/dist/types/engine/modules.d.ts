export type Flavor = 'core' | 'full' | 'graph' | 'python' | 'threads' | 'gpu';
export type WasmSource = string | URL | BufferSource | WebAssembly.Module | Response | null | undefined;
export type WasmLocator = (fileName: string) => WasmSource | Promise<WasmSource>;
/**
 * The best variant of a module that this host runs and `locate` supplies.
 * @param {Flavor} flavor
 * @param {WasmLocator} [locate]
 * @returns {Promise<WebAssembly.Module | undefined>} Nothing when `locate` passes over them all.
 */
export declare function compileModule(flavor: Flavor, locate?: WasmLocator): Promise<WebAssembly.Module | undefined>;
