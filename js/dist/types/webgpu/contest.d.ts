/** @typedef {'webgpu' | 'wasm'} Backend */
export type Backend = 'webgpu' | 'wasm';
/** Finds the faster back end for one kind of call, by having them take turns. */
export declare class Contest {
    #private;
    /** @type {Backend | undefined} */
    winner: Backend | undefined;
    /** Whose turn it is. @returns {Backend} */
    get next(): Backend;
    /**
     * @param {Backend} backend
     * @param {number} milliseconds
     */
    record(backend: Backend, milliseconds: number): void;
}
