import { acquireEngine } from '../engine/instances.js';
import { checkOptions } from '../engine/options.js';
import {
  checkCustomObject,
  prepareCustomObjects,
  registerCustomObjects,
  releaseCustomObjects,
} from '../model/custom-objects.js';
import { Model } from '../model/model.js';
import { handles, Owner } from '../model/owner.js';
import { badArgument, isTensor, mapNested, pack, quote } from '../model/structures.js';
import { getWeights, nestedShape, setWeights } from '../model/weights.js';
import {
  callArguments,
  isOptions,
  snakeCase,
  tensorConfig,
  toConfig,
  withSnakeKeys,
} from './entries.js';
import { constantValue, toNode } from './topology.js';

/** @typedef {import('../model/owner.js').SymbolicTensor} SymbolicTensor */
/** @typedef {import('../model/weights.js').WeightValue} WeightValue */
/** @typedef {import('../model/custom-layers.js').CustomObject} CustomObject */
/** @typedef {import('../model/custom-objects.js').Host} Host */
/** @template T @typedef {import('../model/structures.js').Nested<T>} Nested */

/**
 * Call it on tensors, as often as you like; the calls share its weights. A last object has the
 * call's keywords, such as `training` and `mask`, and `after` for control inputs. Attention also
 * takes its query, value and key one by one.
 * @typedef {((inputs: any, ...rest: (SymbolicTensor | Record<string, any> | undefined)[]) => any) & {
 *   getWeights(): import('../model/weights.js').Weight[],
 *   setWeights(weights: WeightValue[]): void,
 * }} BuilderLayer
 */

/** Keys for wrapped functions, which must stay apart when one builder copies another's model. */
let customCount = 0;

/** Makes models from layers called on tensors. It holds memory until it is disposed or dropped. */
export class Builder {
  #owner;
  /** @type {Map<string, number>} How often each name has been wanted. */
  #names = new Map();
  /** @type {WeakMap<object, any>} What each layer was made from, for wrappers to copy. */
  #entries = new WeakMap();
  /** @type {SymbolicTensor | undefined} */
  #training;
  #openBranches = 0;

  /** @param {Owner} owner */
  constructor(owner) {
    this.#owner = owner;
    owner.attach('model', owner.handle, this);
  }

  /** @param {string} stem @param {string} [given] */
  #name(stem, given) {
    let name = given ?? stem;
    if (typeof name !== 'string') badArgument('A name must be a string.');
    for (let count = this.#names.get(stem) ?? 0; !given && this.#names.has(name); ) {
      name = `${stem}_${++count}`;
      this.#names.set(stem, count);
    }
    if (!this.#names.has(name)) this.#names.set(name, 0);
    return name;
  }

  /**
   * Gives the config a name, and puts it in the form that Keras saves.
   * @param {string} kind What the name is made from, unless the config has one.
   * @param {Record<string, any>} config
   */
  #namedConfig(kind, config) {
    const name = this.#name(snakeCase(kind).replace(/\W/g, '_'), config.name);
    const inline = (/** @type {object} */ part) =>
      this.#entries.get(part) ??
      badArgument(
        `The config of ${quote(name)} can hold new Keras layers, but no tensors or models.`,
      );
    return toConfig({ ...config, name }, inline);
  }

  /** @param {any} entry @returns {number} */
  #newLayer(entry) {
    entry.config = this.#namedConfig(entry.class_name, entry.config);
    return this.#owner.call('km_builder_layer', entry) >>> 0;
  }

  /** @param {number} layer @param {any[]} args @param {Record<string, any>} [keywords] */
  #call(layer, args, keywords) {
    const { after = [], ...kwargs } = keywords ?? {};
    const owner = this.#owner;
    if (owner.host?.depth) badArgument('A builder cannot be used from inside a custom layer.');
    const waitsFor = [after].flat().map((part) => part?.outputs?.[0] ?? part);
    const mark = (/** @type {object} */ part) => ({ __tensor__: owner.idOf(part, 'tensor') });
    const call = {
      ...toConfig({ args, kwargs: withSnakeKeys(kwargs) }, mark),
      after: waitsFor.map(mark),
    };
    const node = owner.ask('km_builder_call', layer, call);
    return pack(node.result, toNode(owner, node).outputs);
  }

  /** @param {string} className @param {Record<string, any>} config */
  #ownLayer(className, config) {
    return this.#newLayer({ module: 'kerasm', class_name: className, config });
  }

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
  input(spec) {
    const { shape, batchSize = null, dtype = 'float32', ...rest } = spec ?? {};
    if (!Array.isArray(shape))
      badArgument('An input needs a shape, as in input({shape: [28, 28, 1]}).');
    const config = { batch_shape: [batchSize, ...shape], dtype, ...rest };
    return this.#call(
      this.#newLayer({ module: 'keras.layers', class_name: 'InputLayer', config }),
      [],
    );
  }

  /**
   * A layer to call on tensors.
   * @param {string | Model | CustomObject} kind A Keras class's name, a model, or your own code.
   * @param {Record<string, any>} [config] Keras's options, in either case, and `weights` to use in
   *   place of the initializers'.
   * @returns {BuilderLayer}
   */
  layer(kind, config) {
    const { weights, ...options } = config ?? {};
    const owner = this.#owner;
    const entry = kind instanceof Model ? undefined : this.#entryFor(kind, options);
    const id = entry
      ? this.#newLayer(entry)
      : this.#modelLayer(/** @type {Model} */ (kind), options.name);
    let waiting = weights;
    const kerasClass = entry && 'module' in entry ? entry.class_name : undefined;
    const call = (/** @type {any[]} */ ...given) => {
      const outputs = this.#call(id, ...callArguments(kerasClass, given));
      if (waiting) setWeights(owner, id, waiting);
      waiting = undefined;
      return outputs;
    };
    if (entry && !weights) this.#entries.set(call, entry);
    return Object.assign(owner.attach('layer', id, call), {
      getWeights: () => getWeights(owner, id),
      setWeights: (/** @type {WeightValue[]} */ values) => setWeights(owner, id, values),
    });
  }

  /** @param {any} kind @param {Record<string, any>} config */
  #entryFor(kind, config) {
    const { objects } = /** @type {Host} */ (this.#owner.host);
    if (typeof kind === 'string') {
      const origin = objects.has(kind) ? { registered_name: kind } : { module: 'keras.layers' };
      return {
        ...origin,
        class_name: kind,
        config: objects.has(kind) ? config : withSnakeKeys(config),
      };
    }
    checkCustomObject(config.name ?? 'custom', kind);
    const key = `#${++customCount}`;
    objects.set(key, kind);
    const className = (kind.prototype?.call && kind.name) || 'Custom';
    return { class_name: className, registered_name: className, custom_key: key, config };
  }

  /**
   * A model of this builder shares its weights with the new one. Any other is copied.
   * @param {Model} model
   * @param {string} [name]
   */
  #modelLayer(model, name) {
    const owner = this.#owner;
    const host = /** @type {Host} */ (owner.host);
    const source = /** @type {Owner} */ (handles.get(model)?.owner);
    source.check();
    if (source.host === host) {
      if (name) badArgument('Name a model of this builder when you make it, not when you call it.');
      return owner.call('km_builder_adopt', source.handle) >>> 0;
    }
    for (const [key, object] of source.host?.objects ?? []) {
      if ((host.objects.get(key) ?? object) !== object)
        badArgument(`Two models give ${quote(key)} different custom code.`);
      host.objects.set(key, object);
    }
    const entry = source.ask('km_model_to_json', 0, false);
    entry.name = this.#name(model.name, name);
    if (!Array.isArray(entry.config)) entry.config.name = entry.name;
    const id = owner.call('km_builder_layer', entry) >>> 0;
    setWeights(owner, id, model.getWeights());
    owner.call('km_builder_keep_weights', id);
    return id;
  }

  /**
   * Applies a function of `keras.ops`, as in `op('sum', x, {axis: -1})`.
   * @param {string} name
   * @param {...any} args Tensors and constants, and last an object of options.
   * @returns {any}
   */
  op(name, ...args) {
    const { after, ...options } = isOptions(args.at(-1)) ? args.pop() : {};
    if (typeof name !== 'string') badArgument("An op needs its name first, as in op('add', a, b).");
    const config = this.#namedConfig(name, withSnakeKeys(options));
    const layer = this.#owner.call('km_builder_operation', { name: snakeCase(name), config }) >>> 0;
    return this.#call(layer, args, { after });
  }

  /**
   * @param {any} value A number, boolean, nested arrays, typed array or tensor.
   * @param {string} [dtype] By default that of a typed array, and float32 for numbers.
   * @returns {SymbolicTensor}
   */
  constant(value, dtype) {
    const [first] = [value].flat(8);
    const type =
      dtype ?? { number: 'float32', bigint: 'int64' }[/** @type {string} */ (typeof first)];
    const isData = ArrayBuffer.isView(value) || isTensor(value);
    const typed = isData
      ? {
          data: value.data ?? value,
          shape: value.shape ?? [value.length],
          dtype: dtype ?? value.dtype,
        }
      : type && tensorConfig(value, type);
    return this.#call(this.#ownLayer('Constant', { value: typed || value }), []);
  }

  /**
   * A weight of its own, which `setWeights` can change, so it never counts as a constant.
   * @param {any} value A number, boolean, nested arrays or tensor.
   * @param {{name?: string, dtype?: string}} [options]
   * @returns {SymbolicTensor}
   */
  variable(value, options) {
    checkOptions('variable', options, ['name', 'dtype']);
    const { name, dtype } = options ?? {};
    const data = value?.data ?? (ArrayBuffer.isView(value) ? value : [value].flat(8));
    const shape = value?.shape ?? (ArrayBuffer.isView(value) ? [data.length] : nestedShape(value));
    const value_dtype =
      dtype ?? value?.dtype ?? (typeof data[0] === 'boolean' ? 'bool' : 'float32');
    const layer = this.#ownLayer('Variable', { name, shape, value_dtype });
    const tensor = this.#call(layer, []);
    setWeights(this.#owner, layer, [{ data, shape }]);
    return tensor;
  }

  /** The flag that `predict` is given, as a tensor. Each plan folds it, so it costs nothing. */
  get training() {
    const flag =
      this.#training ??
      /** @type {SymbolicTensor} */ (this.#call(this.#ownLayer('Training', {}), []));
    if (!this.#openBranches) this.#training = flag;
    return flag;
  }

  /** @param {any} values */
  #tensorIds(values) {
    const isValue = (/** @type {any} */ item) =>
      ['number', 'boolean', 'bigint'].includes(typeof item) || isTensor(item);
    return mapNested(values, (item) =>
      this.#owner.tensorId(isValue(item) ? this.constant(item) : item),
    );
  }

  /**
   * Builds one part of a `cond` or `whileLoop`.
   * @param {number} layer
   * @param {string} name
   * @param {number[]} values
   * @param {(...values: SymbolicTensor[]) => any} build
   */
  #branch(layer, name, values, build) {
    const owner = this.#owner;
    if (typeof build !== 'function') badArgument(`The ${quote(name)} part must be a function.`);
    const toTensors = (/** @type {any[]} */ described) => described.map((x) => owner.tensor(x));
    const inputs = toTensors(owner.ask('km_builder_enter', layer, { name, values }));
    this.#openBranches++;
    try {
      const outputs = this.#tensorIds(build(...inputs));
      const reads = owner.engine.withCopy(JSON.stringify(outputs), (text) =>
        owner.ask('km_builder_close', text),
      );
      const nesting = JSON.stringify(outputs, (_, item) =>
        typeof item === 'number' ? 0 : isOptions(item) ? Object.entries(item).sort() : item,
      );
      return { reads: toTensors(reads), nesting };
    } finally {
      this.#openBranches--;
      if (!owner.isDisposed) owner.call('km_builder_leave');
    }
  }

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
  cond(predicate, ifTrue, ifFalse, options) {
    checkOptions('cond', options, ['name']);
    if (typeof ifTrue !== 'function' || typeof ifFalse !== 'function')
      badArgument('Both branches must be functions.');
    const known = constantValue(predicate);
    if (known !== null) return known ? ifTrue() : ifFalse();
    const layer = this.#ownLayer('Cond', { name: options?.name });
    const yes = this.#branch(layer, 'then', [], ifTrue);
    const no = this.#branch(layer, 'else', [], ifFalse);
    if (yes.nesting !== no.nesting) badArgument('Both branches must nest their results alike.');
    return this.#call(layer, [predicate, yes.reads, no.reads]);
  }

  /**
   * Replaces `values` with what `body` makes of them while `test` holds.
   * @param {(...values: SymbolicTensor[]) => SymbolicTensor | boolean} test
   * @param {(...values: SymbolicTensor[]) => SymbolicTensor | SymbolicTensor[]} body Keeps their shapes and dtypes.
   * @param {(SymbolicTensor | number)[]} values
   * @param {{maxIterations: number, name?: string}} options The loop stops there, whatever `test` says.
   * @returns {SymbolicTensor[]}
   */
  whileLoop(test, body, values, options) {
    checkOptions('whileLoop', options, ['maxIterations', 'name']);
    const { maxIterations, name } = options ?? {};
    if (!(Number.isInteger(maxIterations) && maxIterations > 0))
      badArgument('A loop needs a maxIterations of 1 or more.');
    if (!Array.isArray(values) || !values.length) badArgument('A loop needs a list of values.');
    const starts = values.map((value) =>
      handles.has(/** @type {any} */ (value)) ? value : this.constant(value),
    );
    const ids = this.#tensorIds(starts);
    const layer = this.#ownLayer('While', { name, max_iterations: maxIterations });
    const tested = this.#branch(layer, 'test', ids, test);
    return this.#call(layer, [starts, tested.reads, this.#branch(layer, 'body', ids, body).reads]);
  }

  /**
   * @param {object} ends
   * @param {Nested<SymbolicTensor>} ends.inputs Each made by `input`.
   * @param {Nested<SymbolicTensor>} ends.outputs
   * @param {string} [ends.name]
   */
  model(ends) {
    checkOptions('model', ends, ['inputs', 'outputs', 'name']);
    const owner = this.#owner;
    const [inputs, outputs] = [ends?.inputs, ends?.outputs].map((end) =>
      mapNested(end, (item) => owner.tensorId(item)),
    );
    const name = this.#name('functional', ends.name);
    return new Model(owner.engine, owner.call('km_model_cut', { name, inputs, outputs }));
  }

  /** Its models keep working. A second call does nothing. */
  dispose() {
    this.#owner.dispose();
  }

  [Symbol.dispose]() {
    this.dispose();
  }
}

/**
 * @param {object} [options]
 * @param {number} [options.seed] For initializers that have none. The same seed gives the same weights.
 * @param {import('../model/custom-objects.js').CustomObjects} [options.customObjects] Layers and activations to use by name.
 * @param {number | 'auto'} [options.threads]
 * @param {number} [options.maxMemory] Bytes for all its models together.
 * @param {import('../engine/modules.js').WasmLocator} [options.wasm]
 */
export async function createBuilder(options) {
  checkOptions('createBuilder', options, ['seed', 'customObjects', 'threads', 'maxMemory', 'wasm']);
  const { seed = 0, customObjects, maxMemory = 0 } = options ?? {};
  if (!Number.isInteger(seed)) badArgument('seed must be an integer.');
  if (!(maxMemory >= 0)) badArgument('maxMemory must be a count of bytes.');
  await prepareCustomObjects();
  const engine = await acquireEngine({ ...options, full: true });
  let hostId = 0;
  try {
    hostId = registerCustomObjects(engine, customObjects, true);
    const handle = engine.call('km_builder_new', maxMemory < 2 ** 53 ? maxMemory : 0, hostId, seed);
    return new Builder(new Owner(engine, handle));
  } catch (error) {
    releaseCustomObjects(hostId);
    throw error;
  } finally {
    engine.release();
  }
}
