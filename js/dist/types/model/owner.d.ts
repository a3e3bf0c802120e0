export type Engine = import('../engine/engine.js').Engine;
export type SymbolicTensor = {
    name: string;
    /**
     * An unknown size is `null`.
     */
    shape: (number | null)[];
    dtype: import('../engine/dtypes.js').Dtype;
    /**
     * In a TensorFlow graph, when `shape` says nothing.
     */
    unknownRank?: true;
};
/** @typedef {import('../engine/engine.js').Engine} Engine */
/**
 * A tensor of a graph: a shape and a dtype, with no values.
 * @typedef {object} SymbolicTensor
 * @property {string} name
 * @property {(number | null)[]} shape An unknown size is `null`.
 * @property {import('../engine/dtypes.js').Dtype} dtype
 * @property {true} [unknownRank] In a TensorFlow graph, when `shape` says nothing.
 */
/**
 * What each model, layer, node and tensor stands for in the core. Kept aside, so that those stay
 * plain objects.
 * @type {WeakMap<object, {owner: Owner, id: number, kind: string}>}
 */
export declare const handles: WeakMap<object, {
    owner: Owner;
    id: number;
    kind: string;
}>;
/** Owns one `km_model` and one reference to its engine. It lasts while any of its parts is held. */
export declare class Owner {
    #private;
    engine: import("../engine/engine.js").Engine;
    handle: number;
    isGraph: boolean;
    host: import("./custom-objects.js").Host | undefined;
    isDisposed: boolean;
    /**
     * @param {Engine} engine
     * @param {number} handle
     */
    constructor(engine: Engine, handle: number);
    check(): void;
    /**
     * Runs `work`, during which custom layers may be called.
     * @template T
     * @param {() => T} work
     */
    guard<T>(work: () => T): T;
    /**
     * Makes a change now or, from inside a custom layer, once the running calls have ended.
     * @param {() => void} change
     */
    whenIdle(change: () => void): void;
    /**
     * Calls an export on the model. A last argument that is an object goes as JSON.
     * @param {string} name
     * @param {...any} args
     */
    call(name: string, ...args: any[]): any;
    /**
     * The same, for an export that returns JSON.
     * @param {string} name
     * @param {...any} args
     */
    ask(name: string, ...args: any[]): any;
    /**
     * @template {object} T
     * @param {string} kind
     * @param {number} id
     * @param {T} object
     */
    attach<T extends object>(kind: string, id: number, object: T): T;
    /**
     * @template {object} T
     * @param {string} kind
     * @param {number} id
     * @param {() => T} make
     * @returns {T}
     */
    part<T extends object>(kind: string, id: number, make: () => T): T;
    /** @param {SymbolicTensor & {id: number}} described @returns {SymbolicTensor} */
    tensor({ id, ...facts }: SymbolicTensor & {
        id: number;
    }): SymbolicTensor;
    /**
     * The id of a part that can be passed to this model's calls.
     * @param {any} part
     * @param {string} kind
     */
    idOf(part: any, kind: string): number;
    /** For `mapNested`: a tensor's id, or undefined for a list or object of more. @param {any} item */
    tensorId(item: any): number | undefined;
    dispose(): void;
}
