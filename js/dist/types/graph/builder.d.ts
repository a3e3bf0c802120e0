import { Model } from '../model/model.js';
import { Owner } from '../model/owner.js';
export type SymbolicTensor = import('../model/owner.js').SymbolicTensor;
export type WeightValue = import('../model/weights.js').WeightValue;
export type CustomObject = import('../model/custom-layers.js').CustomObject;
export type Host = import('../model/custom-objects.js').Host;
export type Nested<T> = import('../model/structures.js').Nested<T>;
export type BuilderLayer = ((inputs: any, ...rest: (SymbolicTensor | Record<string, any> | undefined)[]) => any) & {
    getWeights(): import('../model/weights.js').Weight[];
    setWeights(weights: WeightValue[]): void;
};
/** Makes models from layers called on tensors. It holds memory until it is disposed or dropped. */
export declare class Builder {
    #private;
    /** @param {Owner} owner */
    constructor(owner: Owner);
    /**
     * @param {object} spec
     * @param {(number | null)[]} spec.shape Without the batch axis.
     * @param {number | null} [spec.batchSize]
     * @param {string} [spec.dtype]
     * @param {string} [spec.name]
     * @param {boolean} [spec.sparse]
     * @param {boolean} [spec.optional] Whether `predict` may be given null for it.
     * @returns {SymbolicTensor}
     */
    input(spec: {
        shape: (number | null)[];
        batchSize?: number | null;
        dtype?: string;
        name?: string;
        sparse?: boolean;
        optional?: boolean;
    }): SymbolicTensor;
    /**
     * A layer to call on tensors.
     * @param {string | Model | CustomObject} kind A Keras class's name, a model, or your own code.
     * @param {Record<string, any>} [config] Keras's options, in either case, and `weights` to use in
     *   place of the initializers'.
     * @returns {BuilderLayer}
     */
    layer(kind: string | Model | CustomObject, config?: Record<string, any>): BuilderLayer;
    /**
     * Applies a function of `keras.ops`, as in `op('sum', x, {axis: -1})`.
     * @param {string} name
     * @param {...any} args Tensors and constants, and last an object of options.
     * @returns {any}
     */
    op(name: string, ...args: any[]): any;
    /**
     * @param {any} value A number, boolean, nested arrays, typed array or tensor.
     * @param {string} [dtype] By default that of a typed array, and float32 for numbers.
     * @returns {SymbolicTensor}
     */
    constant(value: any, dtype?: string): SymbolicTensor;
    /**
     * A weight of its own, which `setWeights` can change, so it never counts as a constant.
     * @param {any} value A number, boolean, nested arrays or tensor.
     * @param {{name?: string, dtype?: string}} [options]
     * @returns {SymbolicTensor}
     */
    variable(value: any, options?: {
        name?: string;
        dtype?: string;
    }): SymbolicTensor;
    /** The flag that `predict` is given, as a tensor. Each plan folds it, so it costs nothing. */
    get training(): import("../model/owner.js").SymbolicTensor;
    /**
     * With a constant predicate, builds only the branch that is taken. Otherwise builds both, and
     * each prediction runs one.
     * @template T
     * @param {boolean | 0 | 1 | SymbolicTensor} predicate
     * @param {() => T} ifTrue
     * @param {() => T} ifFalse
     * @param {{name?: string}} [options]
     * @returns {T}
     */
    cond<T>(predicate: boolean | 0 | 1 | SymbolicTensor, ifTrue: () => T, ifFalse: () => T, options?: {
        name?: string;
    }): T;
    /**
     * Replaces `values` with what `body` makes of them while `test` holds.
     * @param {(...values: SymbolicTensor[]) => SymbolicTensor | boolean} test
     * @param {(...values: SymbolicTensor[]) => SymbolicTensor | SymbolicTensor[]} body Keeps their shapes and dtypes.
     * @param {(SymbolicTensor | number)[]} values
     * @param {{maxIterations: number, name?: string}} options The loop stops there, whatever `test` says.
     * @returns {SymbolicTensor[]}
     */
    whileLoop(test: (...values: SymbolicTensor[]) => SymbolicTensor | boolean, body: (...values: SymbolicTensor[]) => SymbolicTensor | SymbolicTensor[], values: (SymbolicTensor | number)[], options: {
        maxIterations: number;
        name?: string;
    }): SymbolicTensor[];
    /**
     * @param {object} ends
     * @param {Nested<SymbolicTensor>} ends.inputs Each made by `input`.
     * @param {Nested<SymbolicTensor>} ends.outputs
     * @param {string} [ends.name]
     */
    model(ends: {
        inputs: Nested<SymbolicTensor>;
        outputs: Nested<SymbolicTensor>;
        name?: string;
    }): Model;
    /** Its models keep working. A second call does nothing. */
    dispose(): void;
    [Symbol.dispose](): void;
}
/**
 * @param {object} [options]
 * @param {number} [options.seed] For initializers that have none. The same seed gives the same weights.
 * @param {import('../model/custom-objects.js').CustomObjects} [options.customObjects] Layers and activations to use by name.
 * @param {number | 'auto'} [options.threads]
 * @param {number} [options.maxMemory] Bytes for all its models together.
 * @param {import('../engine/modules.js').WasmLocator} [options.wasm]
 */
export declare function createBuilder(options?: {
    seed?: number;
    customObjects?: import('../model/custom-objects.js').CustomObjects;
    threads?: number | 'auto';
    maxMemory?: number;
    wasm?: import('../engine/modules.js').WasmLocator;
}): Promise<Builder>;
