import { KerasmError } from '../engine/errors.js';
export type LoadOptions = import('./load-model.js').LoadOptions;
/** @typedef {import('./load-model.js').LoadOptions} LoadOptions */
/** What all the files of one load share: its options, its progress, and its end. */
export declare class Transfer {
    #private;
    options: import("./load-model.js").LoadOptions;
    callerSignal: AbortSignal | null | undefined;
    loaded: number;
    total: number;
    /** @type {(() => void)[]} Run when the load ends, however it does. */
    cleanups: (() => void)[];
    /** @type {((url: URL, init: RequestInit) => Promise<Response>) | undefined} Stands in for `fetch`. */
    fetch: ((url: URL, init: RequestInit) => Promise<Response>) | undefined;
    /** @param {LoadOptions} options */
    constructor(options: LoadOptions);
    /** Fires on the caller's abort, and when the load ends with downloads under way. */
    get signal(): AbortSignal;
    checkAborted(): void;
    /**
     * @param {number} loaded More bytes that have arrived.
     * @param {number} total More bytes that are expected.
     */
    advance(loaded: number, total: number): void;
    /**
     * Takes a stream into memory.
     * @param {string} name
     * @param {ReadableStream<Uint8Array> | null} stream
     * @param {number} expected Its likely size, or 0.
     */
    receive(name: string, stream: ReadableStream<Uint8Array> | null, expected: number): Promise<import("./files.js").SourceFile>;
    close(): void;
}
/**
 * Passes our own errors on, and explains any other.
 * @param {string} code
 * @param {string} what
 * @param {any} cause
 */
export declare function explain(code: string, what: string, cause: any): KerasmError;
