import { KerasmError } from '../engine/errors.js';
import { adoptHost, releaseCustomObjects } from './custom-objects.js';
import { badArgument } from './structures.js';

/** @typedef {import('../engine/engine.js').Engine} Engine */

/**
 * A tensor of a graph: a shape and a dtype, with no values.
 * @typedef {object} SymbolicTensor
 * @property {string} name
 * @property {(number | null)[]} shape An unknown size is `null`.
 * @property {import('../engine/dtypes.js').Dtype} dtype
 * @property {true} [unknownRank] In a TensorFlow graph, when `shape` says nothing.
 */

/**
 * What each model, layer, node and tensor stands for in the core. Kept aside, so that those stay
 * plain objects.
 * @type {WeakMap<object, {owner: Owner, id: number, kind: string}>}
 */
export const handles = new WeakMap();

const DEEPEST_CALL = 16;

/** @type {FinalizationRegistry<() => void> | undefined} */
let dropped;

/**
 * Made outside the owner, so that it does not keep the owner alive.
 * @param {Engine} engine
 * @param {number} handle
 * @param {number} hostId
 */
const releaser = (engine, handle, hostId) => () => {
  engine.call('km_model_dispose', handle);
  releaseCustomObjects(hostId);
  engine.release();
};

/** Owns one `km_model` and one reference to its engine. It lasts while any of its parts is held. */
export class Owner {
  isDisposed = false;
  /** @type {Map<number, any>} Its tensors and nodes, so that each has one object. */
  #parts = new Map();
  #release;

  /**
   * @param {Engine} engine
   * @param {number} handle
   */
  constructor(engine, handle) {
    this.engine = engine.retain();
    this.handle = handle;
    const hostId = engine.exports.km_model_host(handle);
    this.isGraph = !!engine.exports.km_model_is_graph?.(handle);
    this.host = adoptHost(hostId);
    this.#release = releaser(engine, handle, hostId);
    if (globalThis.FinalizationRegistry) dropped ??= new FinalizationRegistry((free) => free());
    dropped?.register(this, this.#release, this);
  }

  check() {
    if (this.isDisposed) throw new KerasmError('disposed', 'The model has been disposed.');
  }

  /**
   * Runs `work`, during which custom layers may be called.
   * @template T
   * @param {() => T} work
   */
  guard(work) {
    this.check();
    const { host } = this;
    if (!host) return work();
    if (host.depth >= DEEPEST_CALL) {
      throw new KerasmError('limit', `Custom layers call their model past ${DEEPEST_CALL} deep.`);
    }
    host.depth++;
    try {
      return work();
    } finally {
      if (--host.depth === 0) for (const change of host.postponed.splice(0)) change();
    }
  }

  /**
   * Makes a change now or, from inside a custom layer, once the running calls have ended.
   * @param {() => void} change
   */
  whenIdle(change) {
    if (this.host?.depth) this.host.postponed.push(change);
    else change();
  }

  /**
   * Calls an export on the model. A last argument that is an object goes as JSON.
   * @param {string} name
   * @param {...any} args
   */
  call(name, ...args) {
    const { engine, handle } = this;
    return this.guard(() => {
      if (typeof args.at(-1) !== 'object') return engine.call(name, handle, ...args);
      const json = JSON.stringify(args.pop());
      return engine.withCopy(json, (text) => engine.call(name, handle, ...args, text));
    });
  }

  /**
   * The same, for an export that returns JSON.
   * @param {string} name
   * @param {...any} args
   */
  ask(name, ...args) {
    return JSON.parse(this.engine.takeText(this.call(name, ...args)));
  }

  /**
   * @template {object} T
   * @param {string} kind
   * @param {number} id
   * @param {T} object
   */
  attach(kind, id, object) {
    handles.set(object, { owner: this, id, kind });
    return object;
  }

  /**
   * @template {object} T
   * @param {string} kind
   * @param {number} id
   * @param {() => T} make
   * @returns {T}
   */
  part(kind, id, make) {
    if (!this.#parts.has(id)) this.#parts.set(id, this.attach(kind, id, make()));
    return this.#parts.get(id);
  }

  /** @param {SymbolicTensor & {id: number}} described @returns {SymbolicTensor} */
  tensor({ id, ...facts }) {
    return this.part('tensor', id, () => facts);
  }

  /**
   * The id of a part that can be passed to this model's calls.
   * @param {any} part
   * @param {string} kind
   */
  idOf(part, kind) {
    const handle = handles.get(part);
    if (handle?.kind !== kind) return badArgument(`Expected a ${kind} of a model or builder.`);
    handle.owner.check();
    if (handle.owner.engine !== this.engine || handle.owner.isGraph !== this.isGraph) {
      throw new KerasmError(
        'bad-graph',
        `Things from different graphs are mixed: ${JSON.stringify(part.name)}.`,
      );
    }
    return handle.id;
  }

  /** For `mapNested`: a tensor's id, or undefined for a list or object of more. @param {any} item */
  tensorId(item) {
    const isStructure =
      typeof item === 'object' && item && !handles.has(item) && !Array.isArray(item.shape);
    return isStructure ? undefined : this.idOf(item, 'tensor');
  }

  dispose() {
    if (this.isDisposed) return;
    this.isDisposed = true;
    dropped?.unregister(this);
    this.whenIdle(this.#release);
  }
}
