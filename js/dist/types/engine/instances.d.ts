import { Engine } from './engine.js';
export type Flavor = import('./modules.js').Flavor;
export type WasmLocator = import('./modules.js').WasmLocator;
export type EngineOptions = {
    /**
     * Whether the core module will not do.
     */
    full?: boolean;
    /**
     * Whether it will, but the full one would do better.
     */
    prefersFull?: boolean;
    /**
     * Whether it is a TensorFlow graph.
     */
    graph?: unknown;
    /**
     * Whether it comes with Python source.
     */
    python?: unknown;
    threads?: number | 'auto';
    /**
     * About how large the model's weights are.
     */
    bytes?: number;
    maxMemory?: number;
    wasm?: WasmLocator;
    signal?: AbortSignal;
    requestInit?: RequestInit;
};
/**
 * Starts fetching and compiling the module, while the model is still on its way.
 * @param {EngineOptions} options
 */
export declare function prefetchEngine(options: EngineOptions): void;
/**
 * An engine to load one model into. The caller owns one reference, and must `release` it.
 * @param {EngineOptions} options
 * @returns {Promise<Engine>}
 */
export declare function acquireEngine(options: EngineOptions): Promise<Engine>;
