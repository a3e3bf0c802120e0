export type Nested<T> = T | Nested<T>[] | {
    [key: string]: Nested<T>;
};
export type Tree = any;
/**
 * One thing, or lists and objects of them, nested as the Keras model nests its tensors.
 * @template T
 * @typedef {T | Nested<T>[] | {[key: string]: Nested<T>}} Nested
 */
/** @typedef {any} Tree A structure from the core, with a position in place of each tensor. */
/** @param {string} message @returns {never} */
export declare function badArgument(message: string): never;
/** A name as it is safe to show. @param {unknown} name */
export declare const quote: (name: unknown) => string;
/** Whether it is a dense or sparse tensor in an object. @param {any} value */
export declare const isTensor: (value: any) => any;
/**
 * Copies lists and objects, with `leaf`'s result for each item where that is not undefined.
 * @param {any} value
 * @param {(item: any) => any} leaf
 * @returns {any}
 */
export declare function mapNested(value: any, leaf: (item: any) => any): any;
/** @param {Tree} tree @param {any[]} flat */
export declare const pack: (tree: Tree, flat: any[]) => any;
/**
 * Lays the caller's inputs out in the model's flat order.
 * @param {any} given
 * @param {Tree} tree
 * @param {string[]} names Of the inputs.
 * @param {(at: number) => boolean} mayLack
 * @returns {any[]}
 */
export declare function flatten(given: any, tree: Tree, names: string[], mayLack: (at: number) => boolean): any[];
/**
 * Whether it is a list of objects that are not tensors, for a model whose inputs are not nested.
 * @param {any} given
 * @param {Tree} tree
 * @returns {given is Record<string, any>[]}
 */
export declare const areRecords: (given: any, tree: Tree) => given is Record<string, any>[];
/**
 * As `flatten`, for records that each hold one row of every input.
 * @param {Record<string, any>[]} records
 * @param {Tree} tree
 * @param {string[]} names
 * @param {(at: number) => boolean} mayLack
 */
export declare function flattenRecords(records: Record<string, any>[], tree: Tree, names: string[], mayLack: (at: number) => boolean): any[];
/** @param {any} shape */
export declare const isShape: (shape: any) => boolean;
