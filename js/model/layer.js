import { badArgument, pack, quote } from './structures.js';
import { getWeights, setWeights } from './weights.js';

/** @typedef {import('./owner.js').Owner} Owner */
/** @typedef {import('./owner.js').SymbolicTensor} SymbolicTensor */

/** One layer of a model. A layer that is called several times shows its first call. */
export class Layer {
  #owner;
  #listed;
  /** @type {LayerList | undefined} */
  #inner;

  /**
   * @param {Owner} owner
   * @param {any} listed
   */
  constructor(owner, listed) {
    const [node] = listed.nodes;
    this.#owner = owner;
    this.#listed = listed;
    /** @type {string} */
    this.name = node.name;
    /** @type {string} */
    this.className = node.className;
    this.trainable = !!listed.trainable;
    /** @type {number} How many numbers its weights hold. */
    this.params = listed.params;
    /** @type {any} A shape, or several nested as its outputs are. */
    this.outputShape = pack(
      node.result,
      node.outputs.map((/** @type {any} */ x) => x.shape),
    );
    /** @type {number} Keras's: 0 at the outputs, rising towards the inputs. */
    this.depth = listed.nodes.reduce(
      (/** @type {number} */ most, /** @type {any} */ { depth }) => Math.max(most, depth),
      node.depth,
    );
    owner.attach('layer', listed.id, this);
  }

  /** @param {any[]} described @returns {SymbolicTensor[]} */
  #tensors(described) {
    return described.map((tensor) => this.#owner.tensor(tensor));
  }

  /** The tensors that it reads, flat. */
  get inputs() {
    const [{ inputs, controls }] = this.#listed.nodes;
    return this.#tensors(inputs.slice(0, inputs.length - controls));
  }

  /** The tensors that it gives, flat. */
  get outputs() {
    return this.#tensors(this.#listed.nodes[0].outputs);
  }

  /** @returns {any} Its one input tensor, or a list of several. An input layer's is its output. */
  get input() {
    const { inputs } = this;
    return inputs.length > 1 ? inputs : (inputs[0] ?? this.output);
  }

  /** @returns {any} Its output tensor, or several, nested as it gives them. */
  get output() {
    return pack(this.#listed.nodes[0].result, this.outputs);
  }

  get #list() {
    if (this.#listed.isModel) this.#inner ??= new LayerList(this.#owner, this.#listed.id);
    return this.#inner;
  }

  /** A nested model's layers; undefined for any other layer. */
  get layers() {
    return this.#list?.layers;
  }

  /**
   * Finds a layer of a nested model.
   * @param {string | number} name
   * @returns {Layer}
   */
  getLayer(name) {
    return this.#list?.get(name) ?? badArgument(`The layer ${quote(this.name)} is not a model.`);
  }

  /** @returns {Record<string, any>} */
  getConfig() {
    return this.#owner.ask('km_model_to_json', this.#listed.id, true).config;
  }

  getWeights() {
    return getWeights(this.#owner, this.#listed.id);
  }

  /** @param {import('./weights.js').WeightValue[]} weights */
  setWeights(weights) {
    setWeights(this.#owner, this.#listed.id, weights);
  }
}

/** The layers of a model, or of a nested one. */
export class LayerList {
  /**
   * @param {Owner} owner
   * @param {number} id 0 for the model itself.
   */
  constructor(owner, id) {
    /** @type {any[]} With Keras 3's operations, which are not layers. */
    this.listed = owner.ask('km_model_list_layers', id);
    this.all = this.listed.map((listed) => new Layer(owner, listed));
    this.layers = this.all.filter((_, at) => this.listed[at].isLayer);
    this.byName = new Map(this.all.map((layer) => [layer.name, layer]));
  }

  /**
   * @param {string | number} name A name, a path such as `'encoder/dense'`, or a position.
   * @returns {Layer}
   */
  get(name) {
    const layer = typeof name === 'number' ? this.layers[name] : this.byName.get(name);
    if (layer) return layer;
    const [outer, ...rest] = String(name).split('/');
    const nested = this.byName.get(outer);
    if (nested?.layers && rest.length) return nested.getLayer(rest.join('/'));
    const names = this.layers.slice(0, 12).map((known) => quote(known.name));
    const more = this.layers.length > names.length ? ', ...' : '';
    return badArgument(
      `There is no layer ${quote(name)}. The layers are ${names.join(', ')}${more}.`,
    );
  }
}
