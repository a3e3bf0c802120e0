import { Runner } from '../engine/runner.js';
import { Layer } from './layer.js';
export type Tensor = import('../engine/dtypes.js').Tensor;
export type Dtype = import('../engine/dtypes.js').Dtype;
export type SymbolicTensor = import('./owner.js').SymbolicTensor;
export type Shape = (number | null)[];
export type Nested<T> = import('./structures.js').Nested<T>;
export type Values = ArrayLike<number> | ArrayLike<bigint> | ArrayLike<boolean> | ArrayLike<string>;
export type DenseInput = {
    data: Values;
    shape: number[];
    dtype?: string;
};
export type SparseInput = {
    indices: Values;
    values: Values;
    shape: number[];
};
export type Inputs = Nested<DenseInput | SparseInput | Values | null> | Record<string, any>[];
export type Outputs = Tensor & Tensor[] & {
    [key: string]: Tensor;
};
export type PredictOptions = {
    /**
     * Turns on dropout and batch statistics.
     */
    training?: boolean;
    /**
     * Nested as the inputs are; false hides a step.
     */
    mask?: Inputs;
};
export type InputSpec = {
    name?: string;
    shape?: Shape;
    dtype?: Dtype | null;
};
/** A Keras model or a TensorFlow graph. `loadModel`, `subModel` and the builder make them. */
export declare class Model {
    #private;
    /** How many threads it runs on. */
    threads: number;
    /** Whether it is a TensorFlow graph, which has nodes and no layers. */
    isGraph: boolean;
    /**
     * @param {import('../engine/engine.js').Engine} engine
     * @param {number} handle
     */
    constructor(engine: import('../engine/engine.js').Engine, handle: number);
    /** @returns {string} */
    get name(): string;
    /** @returns {SymbolicTensor[]} */
    get inputs(): SymbolicTensor[];
    /** @returns {SymbolicTensor[]} Their names are unique. */
    get outputs(): SymbolicTensor[];
    /** @returns {readonly Layer[]} In Keras's order. */
    get layers(): readonly Layer[];
    /** @param {string | number} name A name, a path such as `'encoder/dense'`, or a position. */
    getLayer(name: string | number): Layer;
    /**
     * Runs the model. The results are copies that the caller owns.
     * @param {Inputs} x
     * @param {PredictOptions} [options]
     * @returns {Outputs}
     */
    predict(x: Inputs, options?: PredictOptions): Outputs;
    /**
     * Runs the model, and times each fused step.
     * @param {Inputs} x
     * @param {PredictOptions} [options]
     * @returns {ReturnType<Runner['profile']>}
     */
    profile(x: Inputs, options?: PredictOptions): ReturnType<Runner['profile']>;
    /**
     * The mask of each output, nested as the outputs are; `null` for one that has none.
     * @param {Inputs} x
     * @param {Inputs} [mask]
     * @returns {Outputs | null}
     */
    computeMask(x: Inputs, mask?: Inputs): Outputs | null;
    /**
     * Evaluates the `add_loss` and `add_metric` branches, which `predict` leaves out.
     * @param {Inputs} x
     * @param {PredictOptions} [options]
     * @returns {{losses: Tensor[], metrics: Record<string, Tensor>}}
     */
    computeLosses(x: Inputs, options?: PredictOptions): {
        losses: Tensor[];
        metrics: Record<string, Tensor>;
    };
    /**
     * The output shapes for inputs of these shapes, without running anything.
     * @param {Nested<Shape>} shapes
     * @returns {any}
     */
    computeOutputShape(shapes: Nested<Shape>): any;
    /**
     * What `predict` accepts for each input. Assign a list, in the same order, to fix more sizes or
     * to refuse all dtypes but one.
     * @returns {InputSpec[]}
     */
    get inputSpec(): InputSpec[];
    set inputSpec(specs: InputSpec[]);
    /**
     * Adds a loss branch, as Keras 2's `add_loss` does.
     * @param {SymbolicTensor} tensor Of this model, or of the builder that made it.
     */
    addLoss(tensor: SymbolicTensor): void;
    /**
     * @param {SymbolicTensor} tensor
     * @param {string} name
     */
    addMetric(tensor: SymbolicTensor, name: string): void;
    /**
     * A model between any of this one's tensors, which shares its weights. Layers and their names
     * stand for their outputs. In a TensorFlow graph, names are those of tensors.
     * @param {object} ends
     * @param {Nested<string | Layer | SymbolicTensor>} [ends.inputs] By default the model's own.
     * @param {Nested<string | Layer | SymbolicTensor>} ends.outputs
     * @param {string} [ends.name]
     */
    subModel(ends: {
        inputs?: Nested<string | Layer | SymbolicTensor>;
        outputs: Nested<string | Layer | SymbolicTensor>;
        name?: string;
    }): Model;
    countParams(): number;
    /** The table of layers, as text. */
    summary(): string;
    /** @returns {Record<string, any>} What Keras's `get_config()` holds. */
    getConfig(): Record<string, any>;
    /** @returns {Record<string, any>} What Keras's `to_json()` holds. */
    toJSON(): Record<string, any>;
    /** Copies, in Keras's order and layout. */
    getWeights(): import("./weights.js").Weight[];
    /** @param {import('./weights.js').WeightValue[]} weights In the order of `getWeights()`. */
    setWeights(weights: import('./weights.js').WeightValue[]): void;
    /**
     * The bytes of a `.keras` file, with no optimizer.
     * @param {import('./save.js').SaveOptions} [options]
     */
    save(options?: import('./save.js').SaveOptions): Promise<Uint8Array<ArrayBuffer>>;
    /** Copies of what stateful recurrent layers carry from one `predict` to the next. */
    getStates(): import("./weights.js").Weight[];
    /** @param {import('./weights.js').WeightValue[]} states In the order of `getStates()`. */
    setStates(states: import('./weights.js').WeightValue[]): void;
    /** Zeroes the state of stateful recurrent layers. */
    resetStates(): void;
    /** Frees its memory. Sub-models keep working, and a second call does nothing. */
    dispose(): void;
    [Symbol.dispose](): void;
}
