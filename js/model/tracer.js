// What a traced class is written with: the builder's layers and ops, inside one trace.
import { checkOptions } from '../engine/options.js';
import { snakeCase, withSnakeKeys } from '../graph/entries.js';
import { badArgument, isTensor } from './structures.js';

/** @typedef {import('./traced.js').Trace} Trace */

/**
 * Call it with tensors and, last, an object of keywords such as `training`. `weight` gives one of
 * its weights by Keras's name for it, once it has been called.
 * @typedef {((...args: any[]) => any) & {weight(name: string): TracedTensor}} TracedLayer
 */

/**
 * @typedef {object} TraceContext
 * @property {boolean} training
 * @property {any} mask Nested as the input is; `null` for a tensor that has none.
 * @property {any[]} args The call's positional arguments after the input.
 * @property {Record<string, any>} kwargs
 */

/**
 * @typedef {object} TracedObject
 * @property {(g: Tracer, input: any, context: TraceContext) => any} trace
 * @property {(g: Tracer, inputShape: any) => void} [build]
 * @property {(g: Tracer, input: any, mask: any) => any} [computeMask]
 * @property {(g: Tracer) => any} [inputs] A subclassed model's, from `g.input`.
 * @property {boolean} [supportsMasking] Whether the output keeps the input's mask.
 * @property {number | number[]} [stateSize] A recurrent cell's.
 */

/** @typedef {{new (g: Tracer, config: any): TracedObject, isModel?: boolean, call: Function}} TracedClass */

/** @param {any[]} args @returns {Record<string, any>} The last of them, if it holds options. */
function takeOptions(args) {
  const last = args.at(-1);
  return args.length > 1 && last?.constructor === Object && !isTensor(last) ? args.pop() : {};
}

/** A tensor with no values yet. */
export class TracedTensor {
  #trace;

  /** @param {Trace} trace */
  constructor(trace) {
    this.#trace = trace;
  }

  /** @returns {any[]} Numbers, and a scalar tensor for each size that is not known yet. */
  get shape() {
    return this.#trace.attribute(this, 'shape');
  }

  /** @returns {import('../engine/dtypes.js').Dtype} */
  get dtype() {
    return this.#trace.attribute(this, 'dtype');
  }

  /** @returns {TracedTensor | null} */
  get mask() {
    return this.#trace.attribute(this, '_keras_mask', null);
  }

  /** @param {string} hint */
  [Symbol.toPrimitive](hint) {
    if (hint === 'string') return 'tensor';
    return badArgument(
      "A tensor has no value while it is traced. Compute with ops, as in g.op('add', a, b).",
    );
  }
}

/** @type {WeakSet<object>} The layers of traced classes, whose keywords keep their case. */
const ownLayers = new WeakSet();

/** @param {Trace} trace @returns {TracedLayer} */
export function layerFunction(trace) {
  const layer = (/** @type {any[]} */ ...args) => {
    const keywords = takeOptions(args);
    return trace.call(layer, args, ownLayers.has(layer) ? keywords : withSnakeKeys(keywords));
  };
  layer.weight = (/** @type {string} */ name) => trace.attribute(layer, name);
  return layer;
}

/** The `g` that each method of a traced class is given. */
export class Tracer {
  #trace;

  /** @param {Trace} trace */
  constructor(trace) {
    this.#trace = trace;
  }

  /**
   * A layer to call on tensors. Keep it on `this`, under the name that it has in Python.
   * @param {string | TracedClass | {class_name: string, config: any}} kind A class or its name, or
   *   a layer as Keras saves one inside a config.
   * @param {Record<string, any>} [config] Keras's options, in either case.
   * @returns {TracedLayer}
   */
  layer(kind, config = {}) {
    const own = this.#trace.construct(kind, config);
    if (own) ownLayers.add(own);
    if (own) return own;
    if (typeof kind === 'string')
      return this.#trace.call(`keras.layers.${kind}`, [], withSnakeKeys(config));
    if (!(/** @type {any} */ (kind)?.class_name))
      badArgument('A layer needs the name of its class, or a class with a trace method.');
    return this.#trace.call('keras.layers.deserialize', [kind]);
  }

  /**
   * One of this layer's own weights. Declare them in the order that Python does.
   * @param {{shape: number[], name?: string, dtype?: string, trainable?: boolean}} spec
   * @returns {TracedTensor}
   */
  weight(spec) {
    checkOptions('weight', spec, ['shape', 'name', 'dtype', 'trainable']);
    if (!Array.isArray(spec?.shape) || !spec.shape.every(Number.isInteger))
      badArgument('A weight needs a shape of known sizes, as in weight({shape: [3, 4]}).');
    const trace = this.#trace;
    return trace.call(trace.attribute(trace.current.self, 'add_weight'), [], spec);
  }

  /**
   * Applies a function of `keras.ops`, as in `op('sum', x, {axis: -1})`, or one of `keras.random`,
   * as in `op('random.normal', x.shape)`.
   * @param {string} name
   * @param {...any} args Tensors and constants, and last an object of options.
   * @returns {any}
   */
  op(name, ...args) {
    if (typeof name !== 'string') badArgument("An op needs its name first, as in op('add', a, b).");
    const options = withSnakeKeys(takeOptions(args));
    const path = name.split('.').map(snakeCase).join('.');
    return this.#trace.call(
      `keras.${path.startsWith('random.') ? '' : 'ops.'}${path}`,
      args,
      options,
    );
  }

  /**
   * @param {any} value A number, boolean, nested arrays, typed array or tensor.
   * @param {string} [dtype] By default that of a typed array, and float32 for numbers.
   * @returns {TracedTensor}
   */
  constant(value, dtype) {
    const isNumbers = typeof [value].flat(8)[0] === 'number';
    return this.op('convert_to_tensor', value, dtype ?? (isNumbers ? 'float32' : null));
  }

  /**
   * With a constant predicate, traces only the branch that is taken. Otherwise traces both, and
   * each prediction runs one.
   * @template T
   * @param {boolean | 0 | 1 | TracedTensor} predicate
   * @param {() => T} ifTrue
   * @param {() => T} ifFalse
   * @returns {T}
   */
  cond(predicate, ifTrue, ifFalse) {
    if (typeof ifTrue !== 'function' || typeof ifFalse !== 'function')
      badArgument('Both branches must be functions.');
    return this.#trace.call('keras.ops.cond', [predicate, ifTrue, ifFalse]);
  }

  /**
   * Replaces `values` with what `body` makes of them while `test` holds.
   * @param {(...values: TracedTensor[]) => TracedTensor | boolean} test
   * @param {(...values: TracedTensor[]) => TracedTensor | TracedTensor[]} body Keeps their shapes and dtypes.
   * @param {(TracedTensor | number)[]} values
   * @param {{maxIterations: number}} options The loop stops there, whatever `test` says.
   * @returns {TracedTensor[]}
   */
  whileLoop(test, body, values, options) {
    checkOptions('whileLoop', options, ['maxIterations']);
    const most = options?.maxIterations;
    if (!(Number.isInteger(most) && most > 0))
      badArgument('A loop needs a maxIterations of 1 or more.');
    if (!Array.isArray(values) || !values.length) badArgument('A loop needs a list of values.');
    const starts = values.map((x) => (x instanceof TracedTensor ? x : this.constant(x)));
    return this.#trace.call('keras.ops.while_loop', [test, body, starts, most]);
  }

  /**
   * An input of a subclassed model, or of a Functional one that `model` is to make.
   * @param {{shape: (number | null)[], dtype?: string, name?: string, batchSize?: number}} spec
   * @returns {TracedTensor}
   */
  input(spec) {
    checkOptions('input', spec, ['shape', 'dtype', 'name', 'batchSize']);
    if (!Array.isArray(spec?.shape))
      badArgument('An input needs a shape, as in input({shape: [28, 28, 1]}).');
    return this.#trace.call('keras.Input', [], withSnakeKeys(spec));
  }

  /**
   * The Functional model between these tensors, as a layer.
   * @param {{inputs: any, outputs: any, name?: string}} ends
   * @returns {TracedLayer}
   */
  model(ends) {
    checkOptions('model', ends, ['inputs', 'outputs', 'name']);
    return this.#trace.call('keras.Model', [], ends);
  }
}
