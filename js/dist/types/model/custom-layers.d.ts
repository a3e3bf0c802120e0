export type Tensor = import('../engine/dtypes.js').Tensor;
export type Dtype = import('../engine/dtypes.js').Dtype;
export type Engine = import('../engine/engine.js').Engine;
export type Host = import('./custom-objects.js').Host;
export type Shape = (number | null)[];
export type CallContext = {
    /**
     * By name.
     */
    weights: Record<string, Tensor>;
    /**
     * The layer's, as Keras saved it.
     */
    config: Record<string, any>;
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
export type CustomResult = ArrayLike<number | bigint | string> | {
    data: ArrayLike<number | bigint | string>;
    shape: number[];
    dtype?: Dtype;
};
export type Returned = CustomResult | CustomResult[];
export type CustomFunction = {
    (input: import('./model.js').Outputs, context: CallContext): Returned;
    call: Function;
} | {
    (input: any, context: CallContext): Returned;
    <_>(input: any, context: CallContext): Returned;
    call: Function;
};
export type WeightSpec = {
    name: string;
    shape: number[];
    initializer?: string;
    trainable?: boolean;
};
export type CustomLayer = {
    call: CustomFunction;
    /**
     * In the order that Keras creates them.
     */
    weights?: WeightSpec[] | ((inputShape: any, config: any) => WeightSpec[]);
    /**
     * Without it, `call` is tried on zeros.
     */
    outputShape?: (inputShape: any, config: any) => Shape | Shape[];
    outputDtype?: Dtype;
    /**
     * Whether the output keeps the input's mask.
     */
    supportsMasking?: boolean;
};
export type CustomObject = CustomFunction | CustomLayer | {
    new (config: any): CustomLayer;
    call: Function;
};
/**
 * @param {Engine} engine
 * @param {(id: number) => Host} findHost
 */
export declare function serveCustomLayers(engine: Engine, findHost: (id: number) => Host): void;
