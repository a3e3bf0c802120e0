import { Engine } from './engine.js';
export type PoolWorker = import('./workers.js').PoolWorker;
/**
 * How many of the wanted threads this host can run.
 * @param {number | 'auto'} wanted
 */
export declare function usableThreads(wanted: number | 'auto'): Promise<number>;
/**
 * A shared memory reserves its maximum at once, and phones refuse a large one. So it starts small,
 * and a call that fills it is repeated in a larger one.
 */
export declare class Pool {
    #private;
    /**
     * @param {Engine} engine
     * @param {number} maximum
     */
    constructor(engine: Engine, maximum: number);
    /**
     * If its workers cannot all start, the engine runs on one thread.
     * @param {number} count Threads, counting the caller's.
     * @param {AbortSignal | null} [signal] Gives up on them.
     */
    start(count: number, signal?: AbortSignal | null): Promise<void>;
    /**
     * Moves the engine and its workers to a new memory, unless the host refuses.
     * @param {number} [maximum]
     */
    move(maximum?: number): boolean;
    /**
     * If a call failed because the memory is full, moves to the largest that the host grants.
     * @param {unknown} error
     * @returns {boolean} Whether it moved.
     */
    makeRoom(error: unknown): boolean;
    end(): void;
}
/**
 * An engine with workers, or nothing if the host refuses it a shared memory.
 * @param {WebAssembly.Module} module
 * @param {number} count Threads, counting the caller's.
 * @param {number} initial In pages.
 * @param {import('./instances.js').EngineOptions} options
 */
export declare function threadedEngine(module: WebAssembly.Module, count: number, initial: number, options: import('./instances.js').EngineOptions): Promise<Engine | undefined>;
