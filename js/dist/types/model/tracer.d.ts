export type Trace = import('./traced.js').Trace;
export type TracedLayer = ((...args: any[]) => any) & {
    weight(name: string): TracedTensor;
};
export type TraceContext = {
    training: boolean;
    /**
     * Nested as the input is; `null` for a tensor that has none.
     */
    mask: any;
    /**
     * The call's positional arguments after the input.
     */
    args: any[];
    kwargs: Record<string, any>;
};
export type TracedObject = {
    trace: (g: Tracer, input: any, context: TraceContext) => any;
    build?: (g: Tracer, inputShape: any) => void;
    computeMask?: (g: Tracer, input: any, mask: any) => any;
    /**
     * A subclassed model's, from `g.input`.
     */
    inputs?: (g: Tracer) => any;
    /**
     * Whether the output keeps the input's mask.
     */
    supportsMasking?: boolean;
    /**
     * A recurrent cell's.
     */
    stateSize?: number | number[];
};
export type TracedClass = {
    new (g: Tracer, config: any): TracedObject;
    isModel?: boolean;
    call: Function;
};
/** A tensor with no values yet. */
export declare class TracedTensor {
    #private;
    /** @param {Trace} trace */
    constructor(trace: Trace);
    /** @returns {any[]} Numbers, and a scalar tensor for each size that is not known yet. */
    get shape(): any[];
    /** @returns {import('../engine/dtypes.js').Dtype} */
    get dtype(): import('../engine/dtypes.js').Dtype;
    /** @returns {TracedTensor | null} */
    get mask(): TracedTensor | null;
    /** @param {string} hint */
    [Symbol.toPrimitive](hint: string): string;
}
/** @param {Trace} trace @returns {TracedLayer} */
export declare function layerFunction(trace: Trace): TracedLayer;
/** The `g` that each method of a traced class is given. */
export declare class Tracer {
    #private;
    /** @param {Trace} trace */
    constructor(trace: Trace);
    /**
     * A layer to call on tensors. Keep it on `this`, under the name that it has in Python.
     * @param {string | TracedClass | {class_name: string, config: any}} kind A class or its name, or
     *   a layer as Keras saves one inside a config.
     * @param {Record<string, any>} [config] Keras's options, in either case.
     * @returns {TracedLayer}
     */
    layer(kind: string | TracedClass | {
        class_name: string;
        config: any;
    }, config?: Record<string, any>): TracedLayer;
    /**
     * One of this layer's own weights. Declare them in the order that Python does.
     * @param {{shape: number[], name?: string, dtype?: string, trainable?: boolean}} spec
     * @returns {TracedTensor}
     */
    weight(spec: {
        shape: number[];
        name?: string;
        dtype?: string;
        trainable?: boolean;
    }): TracedTensor;
    /**
     * Applies a function of `keras.ops`, as in `op('sum', x, {axis: -1})`, or one of `keras.random`,
     * as in `op('random.normal', x.shape)`.
     * @param {string} name
     * @param {...any} args Tensors and constants, and last an object of options.
     * @returns {any}
     */
    op(name: string, ...args: any[]): any;
    /**
     * @param {any} value A number, boolean, nested arrays, typed array or tensor.
     * @param {string} [dtype] By default that of a typed array, and float32 for numbers.
     * @returns {TracedTensor}
     */
    constant(value: any, dtype?: string): TracedTensor;
    /**
     * With a constant predicate, traces only the branch that is taken. Otherwise traces both, and
     * each prediction runs one.
     * @template T
     * @param {boolean | 0 | 1 | TracedTensor} predicate
     * @param {() => T} ifTrue
     * @param {() => T} ifFalse
     * @returns {T}
     */
    cond<T>(predicate: boolean | 0 | 1 | TracedTensor, ifTrue: () => T, ifFalse: () => T): T;
    /**
     * Replaces `values` with what `body` makes of them while `test` holds.
     * @param {(...values: TracedTensor[]) => TracedTensor | boolean} test
     * @param {(...values: TracedTensor[]) => TracedTensor | TracedTensor[]} body Keeps their shapes and dtypes.
     * @param {(TracedTensor | number)[]} values
     * @param {{maxIterations: number}} options The loop stops there, whatever `test` says.
     * @returns {TracedTensor[]}
     */
    whileLoop(test: (...values: TracedTensor[]) => TracedTensor | boolean, body: (...values: TracedTensor[]) => TracedTensor | TracedTensor[], values: (TracedTensor | number)[], options: {
        maxIterations: number;
    }): TracedTensor[];
    /**
     * An input of a subclassed model, or of a Functional one that `model` is to make.
     * @param {{shape: (number | null)[], dtype?: string, name?: string, batchSize?: number}} spec
     * @returns {TracedTensor}
     */
    input(spec: {
        shape: (number | null)[];
        dtype?: string;
        name?: string;
        batchSize?: number;
    }): TracedTensor;
    /**
     * The Functional model between these tensors, as a layer.
     * @param {{inputs: any, outputs: any, name?: string}} ends
     * @returns {TracedLayer}
     */
    model(ends: {
        inputs: any;
        outputs: any;
        name?: string;
    }): TracedLayer;
}
