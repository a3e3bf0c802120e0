export type Owner = import('./owner.js').Owner;
export type SymbolicTensor = import('./owner.js').SymbolicTensor;
/** @typedef {import('./owner.js').Owner} Owner */
/** @typedef {import('./owner.js').SymbolicTensor} SymbolicTensor */
/** One layer of a model. A layer that is called several times shows its first call. */
export declare class Layer {
    #private;
    /** @type {string} */
    name: string;
    /** @type {string} */
    className: string;
    trainable: boolean;
    /** @type {number} How many numbers its weights hold. */
    params: number;
    /** @type {any} A shape, or several nested as its outputs are. */
    outputShape: any;
    /** @type {number} Keras's: 0 at the outputs, rising towards the inputs. */
    depth: number;
    /**
     * @param {Owner} owner
     * @param {any} listed
     */
    constructor(owner: Owner, listed: any);
    /** The tensors that it reads, flat. */
    get inputs(): import("./owner.js").SymbolicTensor[];
    /** The tensors that it gives, flat. */
    get outputs(): import("./owner.js").SymbolicTensor[];
    /** @returns {any} Its one input tensor, or a list of several. An input layer's is its output. */
    get input(): any;
    /** @returns {any} Its output tensor, or several, nested as it gives them. */
    get output(): any;
    /** A nested model's layers; undefined for any other layer. */
    get layers(): Layer[] | undefined;
    /**
     * Finds a layer of a nested model.
     * @param {string | number} name
     * @returns {Layer}
     */
    getLayer(name: string | number): Layer;
    /** @returns {Record<string, any>} */
    getConfig(): Record<string, any>;
    getWeights(): import("./weights.js").Weight[];
    /** @param {import('./weights.js').WeightValue[]} weights */
    setWeights(weights: import('./weights.js').WeightValue[]): void;
}
/** The layers of a model, or of a nested one. */
export declare class LayerList {
    /** @type {any[]} With Keras 3's operations, which are not layers. */
    listed: any[];
    all: Layer[];
    layers: Layer[];
    byName: Map<string, Layer>;
    /**
     * @param {Owner} owner
     * @param {number} id 0 for the model itself.
     */
    constructor(owner: Owner, id: number);
    /**
     * @param {string | number} name A name, a path such as `'encoder/dense'`, or a position.
     * @returns {Layer}
     */
    get(name: string | number): Layer;
}
