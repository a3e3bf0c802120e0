export type Engine = import('./engine.js').Engine;
/**
 * How many of the wanted threads this host can run.
 * @param {number | 'auto'} wanted
 */
export declare function usableThreads(wanted: number | 'auto'): Promise<number>;
/**
 * Gives the engine its workers, which end with it. If they cannot start it runs on one thread.
 * @param {Engine} engine
 * @param {WebAssembly.Module} module
 * @param {number} count Threads, counting the caller's.
 */
export declare function startThreads(engine: Engine, module: WebAssembly.Module, count: number): Promise<void>;
