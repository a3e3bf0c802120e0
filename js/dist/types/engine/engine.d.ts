/** A module's memory, as the Makefile links it. */
export declare const PAGE = 65536;
export declare const FIRST_PAGES = 32;
export declare const ALL_PAGES = 65536;
/** Less than this is not worth a move to a new memory. */
export declare const TOLERATED_WASTE: number;
/**
 * One instance of a wasm module. Addresses may be above 2 GB, where wasm hands them over as
 * negative numbers: apply `>>> 0` to each one that comes from `call` or reaches a host callback.
 */
export declare class Engine {
    #private;
    memory: WebAssembly.Memory;
    isShared: boolean;
    /**
     * Serves the module's imports by name. One that fails puts its error in `hostError`, and returns
     * a status on which C fails with `KM_HOST_FAILED`.
     * @type {Record<string, (...args: any[]) => any>}
     */
    host: Record<string, (...args: any[]) => any>;
    /** @type {Record<string, (...args: any[]) => any>} */
    exports: Record<string, (...args: any[]) => any>;
    /** @type {unknown} What a host callback threw. */
    hostError: unknown;
    /** How many threads run its plans. */
    threads: number;
    /** @type {import('./threads.js').Pool | undefined} */
    pool: import('./threads.js').Pool | undefined;
    /** How many host callbacks are running. It cannot move to another memory under one. */
    callbacks: number;
    /** @type {WeakMap<object, any>} Lasting views belong here, or they would hold a memory it left. */
    views: WeakMap<object, any>;
    /** @type {(() => boolean) | undefined} Asked when the last reference goes. */
    isKept: (() => boolean) | undefined;
    /** @type {import('./modules.js').WasmLocator | undefined} How its module was found. */
    locate: import('./modules.js').WasmLocator | undefined;
    /** @type {WebAssembly.Module} */
    module: WebAssembly.Module;
    /**
     * @param {WebAssembly.Memory} memory
     */
    constructor(memory: WebAssembly.Memory);
    /** @param {WebAssembly.Memory} memory */
    imports(memory: WebAssembly.Memory): {
        host: {
            [k: string]: (...args: any[]) => any;
        };
        env: {
            memory: WebAssembly.Memory;
        };
    };
    /** @param {WebAssembly.Module} module */
    start(module: WebAssembly.Module): Promise<this>;
    retain(): this;
    release(): void;
    /** Lets the memory be collected, whoever still holds the engine. */
    forgetMemory(): void;
    /**
     * Calls an export, and turns its failure into a `KerasmError`.
     * @param {string} name
     * @param {...(number | bigint | boolean)} args
     * @returns {any}
     */
    call(name: string, ...args: (number | bigint | boolean)[]): any;
    /**
     * Readies the instance for more calls after one threw, and returns the error to pass on.
     * @param {unknown} thrown
     * @param {number} stack What `km_get_stack` gave before that call.
     */
    recover(thrown: unknown, stack: number): unknown;
    /** All of memory. Take it anew after each call, since growth replaces it. */
    bytes(): Uint8Array<ArrayBuffer>;
    /**
     * @param {number} address
     * @param {number} count
     */
    ints(address: number, count: number): Int32Array<ArrayBuffer>;
    /**
     * Reads UTF-8, up to a NUL unless `length` is given.
     * @param {number} address
     * @param {number} [length]
     */
    text(address: number, length?: number): string;
    /**
     * Reads and frees text that an export returned.
     * @param {number} address
     */
    takeText(address: number): string;
    /** @param {string} text */
    encode(text: string): Uint8Array<ArrayBuffer>;
    /**
     * Lends `use` a copy of `data` in wasm memory, with a NUL after it.
     * @template T
     * @param {string | ArrayBufferView} data
     * @param {(address: number, length: number) => T} use
     */
    withCopy<T>(data: string | ArrayBufferView, use: (address: number, length: number) => T): T;
}
