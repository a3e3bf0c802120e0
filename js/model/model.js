import { RUN_FOR_LOSSES, RUN_FOR_MASKS } from '../engine/layout.js';
import { checkOptions } from '../engine/options.js';
import { Runner } from '../engine/runner.js';
import { withInputs } from './inputs.js';
import { Layer, LayerList } from './layer.js';
import { Owner } from './owner.js';
import { badArgument, flatten, isShape, isTensor, mapNested, pack } from './structures.js';
import { summarize } from './summary.js';
import { countOf, getWeights, listWeights, setWeights } from './weights.js';

/** @typedef {import('../engine/dtypes.js').Tensor} Tensor */
/** @typedef {import('../engine/dtypes.js').Dtype} Dtype */
/** @typedef {import('./owner.js').SymbolicTensor} SymbolicTensor */
/** @typedef {(number | null)[]} Shape */
/** @template T @typedef {import('./structures.js').Nested<T>} Nested */

/**
 * @typedef {ArrayLike<number> | ArrayLike<bigint> | ArrayLike<boolean> | ArrayLike<string>} Values
 * @typedef {{data: Values, shape: number[], dtype?: string}} DenseInput
 * @typedef {{indices: Values, values: Values, shape: number[]}} SparseInput
 * @typedef {Nested<DenseInput | SparseInput | Values | null> | Record<string, any>[]} Inputs A list of
 *   records holds one row of each input in each record.
 */

/**
 * A tensor, or lists and objects of them, as the model nests its outputs. Types cannot know which.
 * @typedef {Tensor & Tensor[] & {[key: string]: Tensor}} Outputs
 */

/**
 * @typedef {object} PredictOptions
 * @property {boolean} [training] Turns on dropout and batch statistics.
 * @property {Inputs} [mask] Nested as the inputs are; false hides a step.
 */

/** @typedef {{name?: string, shape?: Shape, dtype?: Dtype | null}} InputSpec */

const CACHED_SHAPES = 64;

/** A Keras model or a TensorFlow graph. `loadModel`, `subModel` and the builder make them. */
export class Model {
  #owner;
  #runner;
  /** Whether `predict` may go straight to the runner: one input, one output, no custom layer. */
  #isDirect = false;
  #isRunning = false;
  /** @type {any} */
  #described;
  /** @type {LayerList | undefined} */
  #listed;
  /** @type {Map<string, Shape[]>} */
  #outputShapes = new Map();

  /**
   * @param {import('../engine/engine.js').Engine} engine
   * @param {number} handle
   */
  constructor(engine, handle) {
    this.#owner = new Owner(engine, handle);
    this.#runner = this.#runnerOn(engine.exports.km_model_session(handle));
    this.#owner.attach('model', handle, this);
    /** How many threads it runs on. */
    this.threads = engine.threads;
    /** Whether it is a TensorFlow graph, which has nodes and no layers. */
    this.isGraph = this.#owner.isGraph;
  }

  /** @param {number} session */
  #runnerOn(session) {
    // Masks follow the inputs, in the same order.
    return new Runner(
      this.#owner.engine,
      session,
      (at) => this.#about.names[at % this.#about.names.length],
    );
  }

  get #about() {
    if (this.#described) return this.#described;
    const owner = this.#owner;
    const about = owner.ask('km_model_describe');
    /** @type {(described: any[], names?: string[]) => SymbolicTensor[]} */
    const named = (described, names) =>
      described.map((end, at) => {
        const tensor = owner.tensor(end);
        const name = names?.[at] ?? tensor.name;
        return name === tensor.name ? tensor : owner.attach('tensor', end.id, { ...tensor, name });
      });
    about.inputs = named(about.inputs, about.inputNames);
    about.outputs = named(about.outputs, about.outputNames);
    about.names = about.inputs.map((/** @type {any} */ input) => input.name);
    this.#isDirect = about.inputTree === 0 && about.outputTree === 0 && !owner.host;
    this.#described = about;
    return about;
  }

  get #list() {
    this.#listed ??= new LayerList(this.#owner, 0);
    return this.#listed;
  }

  /** @returns {string} */
  get name() {
    return this.#about.name;
  }

  /** @returns {SymbolicTensor[]} */
  get inputs() {
    return [...this.#about.inputs];
  }

  /** @returns {SymbolicTensor[]} Their names are unique. */
  get outputs() {
    return [...this.#about.outputs];
  }

  /** @returns {readonly Layer[]} In Keras's order. */
  get layers() {
    return this.#list.layers;
  }

  /** @param {string | number} name A name, a path such as `'encoder/dense'`, or a position. */
  getLayer(name) {
    return this.#list.get(name);
  }

  /**
   * Runs the model. The results are copies that the caller owns.
   * @param {Inputs} x
   * @param {PredictOptions} [options]
   * @returns {Outputs}
   */
  predict(x, options) {
    if (this.#isDirect && !options && (ArrayBuffer.isView(x) || isTensor(x))) {
      return /** @type {any} */ (this.#runner.run([x], 0)[0]);
    }
    return pack(this.#about.outputTree, this.#run('run', x, options, 0));
  }

  /**
   * Runs the model, and times each fused step.
   * @param {Inputs} x
   * @param {PredictOptions} [options]
   * @returns {ReturnType<Runner['profile']>}
   */
  profile(x, options) {
    return this.#run('profile', x, options, 0);
  }

  /**
   * The mask of each output, nested as the outputs are; `null` for one that has none.
   * @param {Inputs} x
   * @param {Inputs} [mask]
   * @returns {Outputs | null}
   */
  computeMask(x, mask) {
    const masks = this.#run('run', x, { mask }, RUN_FOR_MASKS);
    return pack(
      this.#about.outputTree,
      masks.map((/** @type {Tensor} */ found) => (found.dtype === 'bool' ? found : null)),
    );
  }

  /**
   * Evaluates the `add_loss` and `add_metric` branches, which `predict` leaves out.
   * @param {Inputs} x
   * @param {PredictOptions} [options]
   * @returns {{losses: Tensor[], metrics: Record<string, Tensor>}}
   */
  computeLosses(x, options) {
    /** @type {(string | null)[]} */
    const names = this.#owner.ask('km_model_list_losses');
    /** @type {Tensor[]} */
    const values = names.length ? this.#run('run', x, options, RUN_FOR_LOSSES) : [];
    const metrics = names.flatMap((name, at) => (name === null ? [] : [[name, values[at]]]));
    return {
      losses: values.filter((_, at) => names[at] === null),
      metrics: Object.fromEntries(metrics),
    };
  }

  /**
   * @param {'run' | 'profile'} method
   * @param {Inputs} x
   * @param {PredictOptions | undefined} options
   * @param {number} purpose
   * @returns {any}
   */
  #run(method, x, options, purpose) {
    return withInputs(x, options, this.#about, (inputs, flags) =>
      this.#owner.guard(() =>
        this.#withRunner((runner) => runner[method](inputs, flags | purpose)),
      ),
    );
  }

  /**
   * A custom layer may run the model that is running it, whose buffers are then in use.
   * @param {(runner: Runner) => any} use
   */
  #withRunner(use) {
    const { engine } = this.#owner;
    const session = this.#isRunning && this.#owner.call('km_model_open_session');
    this.#isRunning = true;
    try {
      return use(session ? this.#runnerOn(session) : this.#runner);
    } finally {
      if (session) engine.call('km_model_close_session', session);
      else this.#isRunning = false;
    }
  }

  /**
   * The output shapes for inputs of these shapes, without running anything.
   * @param {Nested<Shape>} shapes
   * @returns {any}
   */
  computeOutputShape(shapes) {
    const { inputTree, outputTree, names } = this.#about;
    this.#owner.check();
    const marked = mapNested(shapes, (shape) => (isShape(shape) ? { data: [], shape } : undefined));
    const flat = flatten(marked, inputTree, names, () => false).map(({ shape }) =>
      isShape(shape)
        ? shape
        : badArgument('A shape must be a list of sizes, with null for an unknown one.'),
    );
    const key = JSON.stringify(flat);
    const found = this.#outputShapes.get(key) ?? this.#owner.ask('km_model_output_shapes', flat);
    if (this.#outputShapes.size >= CACHED_SHAPES) this.#outputShapes.clear();
    this.#outputShapes.set(key, found);
    return pack(outputTree, structuredClone(found));
  }

  /**
   * What `predict` accepts for each input. Assign a list, in the same order, to fix more sizes or
   * to refuse all dtypes but one.
   * @returns {InputSpec[]}
   */
  get inputSpec() {
    const { specs, names } = this.#about;
    return specs.map((/** @type {any} */ { shape, dtype }, /** @type {number} */ at) => ({
      name: names[at],
      shape: [...shape],
      dtype,
    }));
  }

  set inputSpec(specs) {
    const { length } = this.#about.names;
    if (!Array.isArray(specs) || specs.length !== length)
      badArgument(`inputSpec must be a list of ${length}.`);
    this.#change(() => this.#owner.call('km_model_set_input_spec', specs));
  }

  /**
   * Adds a loss branch, as Keras 2's `add_loss` does.
   * @param {SymbolicTensor} tensor Of this model, or of the builder that made it.
   */
  addLoss(tensor) {
    const owner = this.#owner;
    this.#change(() => owner.call('km_model_add_loss', owner.idOf(tensor, 'tensor'), 0));
  }

  /**
   * @param {SymbolicTensor} tensor
   * @param {string} name
   */
  addMetric(tensor, name) {
    const owner = this.#owner;
    if (typeof name !== 'string') badArgument('A metric needs a name.');
    const id = owner.idOf(tensor, 'tensor');
    this.#change(() =>
      owner.engine.withCopy(name, (text) => owner.call('km_model_add_loss', id, text)),
    );
  }

  /** @param {() => void} change One that drops the session's plans. */
  #change(change) {
    if (this.#owner.host?.depth)
      badArgument('A model cannot be changed from inside its custom layer.');
    change();
    this.#described = this.#listed = undefined;
    this.#outputShapes.clear();
  }

  /**
   * A model between any of this one's tensors, which shares its weights. Layers and their names
   * stand for their outputs. In a TensorFlow graph, names are those of tensors.
   * @param {object} ends
   * @param {Nested<string | Layer | SymbolicTensor>} [ends.inputs] By default the model's own.
   * @param {Nested<string | Layer | SymbolicTensor>} ends.outputs
   * @param {string} [ends.name]
   */
  subModel(ends) {
    const owner = this.#owner;
    checkOptions('subModel', ends, ['inputs', 'outputs', 'name']);
    const { inputs, outputs, name } = ends ?? {};
    /** @type {(end: any) => any} */
    const toIds = (end) => {
      if (typeof end === 'string') return this.isGraph ? end : toIds(this.getLayer(end));
      return end instanceof Layer ? mapNested(end.output, toIds) : owner.tensorId(end);
    };
    const request = {
      name,
      inputs: inputs && mapNested(inputs, toIds),
      outputs: mapNested(outputs, toIds),
    };
    return new Model(owner.engine, owner.call('km_model_cut', request));
  }

  countParams() {
    return countOf(listWeights(this.#owner, 0));
  }

  /** The table of layers, as text. */
  summary() {
    const { isGraph, name } = this;
    const listed = isGraph ? this.#owner.ask('km_model_list_ops') : this.#list.listed;
    return summarize(name, listed, listWeights(this.#owner, 0), isGraph);
  }

  /** @returns {Record<string, any>} What Keras's `get_config()` holds. */
  getConfig() {
    return this.toJSON().config;
  }

  /** @returns {Record<string, any>} What Keras's `to_json()` holds. */
  toJSON() {
    return this.#owner.ask('km_model_to_json', 0, true);
  }

  /** Copies, in Keras's order and layout. */
  getWeights() {
    return getWeights(this.#owner, 0);
  }

  /** @param {import('./weights.js').WeightValue[]} weights In the order of `getWeights()`. */
  setWeights(weights) {
    setWeights(this.#owner, 0, weights);
  }

  /**
   * The bytes of a `.keras` file, with no optimizer.
   * @param {import('./save.js').SaveOptions} [options]
   */
  async save(options) {
    return (await import('./save.js')).save(this.#owner, options);
  }

  /** Copies of what stateful recurrent layers carry from one `predict` to the next. */
  getStates() {
    return getWeights(this.#owner, 0, 'state');
  }

  /** @param {import('./weights.js').WeightValue[]} states In the order of `getStates()`. */
  setStates(states) {
    setWeights(this.#owner, 0, states, 'state');
  }

  /** Zeroes the state of stateful recurrent layers. */
  resetStates() {
    this.#owner.call('km_model_reset_states');
  }

  /** Frees its memory. Sub-models keep working, and a second call does nothing. */
  dispose() {
    this.#isDirect = false;
    this.#owner.dispose();
  }

  [Symbol.dispose]() {
    this.dispose();
  }
}
