// The host's half of src/keras/source/host.c: runs the methods of traced classes, and carries
// values between them and the core.
import { toConfig } from '../graph/entries.js';
import { isTraced } from './custom-objects.js';
import { handles } from './owner.js';
import { badArgument, isTensor } from './structures.js';
import { layerFunction, TracedTensor, Tracer } from './tracer.js';

/** @typedef {import('../engine/engine.js').Engine} Engine */
/** @typedef {import('./custom-objects.js').Host} Host */

/** @type {WeakMap<object, {trace: Trace, handle: number}>} What each tensor and layer stands for. */
const parts = new WeakMap();

/** @type {{trace: Trace, frame: number, self: any}[]} The methods that are running. */
const running = [];

/** @param {any} value */
const isRecord = (value) =>
  value != null && [Object.prototype, null].includes(Object.getPrototypeOf(value));

/** @param {object} record @param {(value: any) => any} change */
const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));

/**
 * The layers and weights in `value`, in its lists and objects; undefined if it holds none.
 * @param {any} value
 * @param {Trace} trace
 * @param {object[]} around What holds it.
 * @returns {any}
 */
function partsIn(value, trace, around) {
  if (parts.get(value)?.trace === trace) return value;
  if (!(Array.isArray(value) || isRecord(value)) || around.includes(value)) return undefined;
  const inside = [...around, value];
  const find = (/** @type {any} */ item) => partsIn(item, trace, inside);
  const kept = Array.isArray(value) ? value.map(find) : mapValues(value, find);
  return Object.values(kept).some(Boolean) ? kept : undefined;
}

/** One pass of the core over a model. The objects that it constructs last no longer. */
export class Trace {
  /** @type {Map<number, {instance: any, self: any}>} By the address of the core's object. */
  #objects = new Map();
  /** @type {Function[]} Branches and the parts of loops. */
  #functions = [];
  /** @type {Map<string, any>} The classes that `layer` was given and `customObjects` lacks. */
  #classes = new Map();
  #g = new Tracer(this);
  #engine;
  #host;

  /** @param {Engine} engine @param {Host} host */
  constructor(engine, host) {
    this.#engine = engine;
    this.#host = host;
  }

  /** The innermost running method, if it is this trace's. */
  get current() {
    const method = running.at(-1);
    if (method?.trace === this) return method;
    return badArgument(
      'A tensor, a layer or `g` is used after its trace has ended. A class is constructed anew for each trace, so keep these only on `this`.',
    );
  }

  /** @param {any} value @returns {any} */
  #encode(value) {
    const part = parts.get(value);
    if (part) return part.trace.current && { handle: part.handle };
    if (handles.has(value)) badArgument('A traced class cannot use parts of a builder or model.');
    if (typeof value === 'function') return { function: this.#functions.push(value) - 1 };
    if (Array.isArray(value)) return Array.from(value, (item) => this.#encode(item));
    if (ArrayBuffer.isView(value) || isTensor(value) || /number|bigint/.test(typeof value))
      return { data: toConfig(value, () => {}) };
    if (isRecord(value)) return { dict: mapValues(value, (item) => this.#encode(item)) };
    if (value == null || /string|boolean/.test(typeof value)) return value ?? null;
    return badArgument(`Expected tensors, and found a ${value.constructor?.name}.`);
  }

  /** @param {any} json @returns {any} */
  #decode(json) {
    if (Array.isArray(json)) return json.map((item) => this.#decode(item));
    if (typeof json !== 'object' || !json) return json;
    if (json.dict) return mapValues(json.dict, (item) => this.#decode(item));
    if (json.class_name) return Number(json.config?.value); // a number that JSON cannot hold
    const part = json.tensor ? new TracedTensor(this) : layerFunction(this);
    parts.set(part, { trace: this, handle: json.tensor ?? json.object });
    return part;
  }

  /** @param {any} callee As JSON. @param {any[]} args @param {object} keywords */
  #send(callee, args, keywords) {
    const { frame } = this.current;
    const engine = this.#engine;
    const request = JSON.stringify([callee, this.#encode(args), this.#encode(keywords)]);
    const reply = engine.withCopy(request, (text) => engine.call('km_trace_call', frame, text));
    return this.#decode(JSON.parse(engine.text(reply)));
  }

  /**
   * @param {string | object} callee A Python name, or what an earlier call gave.
   * @param {any[]} args
   * @param {object} [keywords]
   */
  call(callee, args, keywords = {}) {
    const json = typeof callee === 'string' ? { path: callee } : this.#encode(callee);
    return this.#send(json, args, keywords);
  }

  /** @param {object} part @param {string} name @param {...any} fallback */
  attribute(part, name, ...fallback) {
    return this.call('builtins.getattr', [part, name, ...fallback]);
  }

  /**
   * A layer of a traced class, or undefined if `kind` neither is one nor names one. Its key in
   * `customObjects` is its name in the file's paths, whatever a minifier calls it.
   * @param {any} kind
   * @param {object} config
   */
  construct(kind, config) {
    const { objects } = this.#host;
    const isKey = typeof kind === 'string';
    if (!isTraced(isKey ? objects.get(kind) : kind)) return undefined;
    const listed = isKey ? kind : [...objects].find(([, object]) => object === kind)?.[0];
    const key = listed ?? `#${this.#classes.size}`;
    if (!listed) this.#classes.set(key, kind);
    return this.#send({ class: { key, name: listed ?? kind.name } }, [config], {});
  }

  /** @param {string} key */
  #classAt(key) {
    return this.#classes.get(key) ?? this.#host.objects.get(key);
  }

  /** @param {string} method @param {any} instance @param {any[]} args */
  #runMethod(method, instance, args) {
    const g = this.#g;
    if (method === 'construct') return instance.inputs?.(g);
    if (method === 'computeMask')
      return instance.computeMask ? instance.computeMask(g, args[0], args[1]) : args[1];
    if (method === 'build') return void instance.build?.(g, args[0][0] ?? null);
    const [input, training, mask, rest, kwargs] = args;
    const result = instance.trace(g, input, { training, mask, args: rest, kwargs });
    if (result == null || result instanceof Promise)
      throw new Error('Its trace method must return tensors, and not be async.');
    return result;
  }

  /** @param {string} method @param {number} subject @param {any[]} args */
  #answer(method, subject, args) {
    if (method === 'isModel') return Boolean(this.#classAt(args[0]).isModel);
    if (method === 'apply') return this.#functions[args[0]](...args.slice(1));
    if (method === 'construct') {
      const [self, key, config] = args;
      this.current.self = self;
      this.#objects.set(subject, { self, instance: new (this.#classAt(key))(this.#g, config) });
    }
    const { self, instance } = /** @type {any} */ (this.#objects.get(subject));
    this.current.self = self;
    const result = this.#runMethod(method, instance, args);
    const held = Object.entries(instance).map(([name, item]) => [name, partsIn(item, this, [])]);
    const attributes = {
      ...Object.fromEntries(held.filter(([, item]) => item)),
      supports_masking: Boolean(instance.supportsMasking || instance.computeMask),
      ...(instance.stateSize && { state_size: instance.stateSize }),
    };
    return [result, attributes];
  }

  /** @param {{method: string, frame: number, subject: number, args: any[]}} request */
  serve({ method, frame, subject, args }) {
    running.push({ trace: this, frame, self: running.at(-1)?.self });
    try {
      return this.#encode(this.#answer(method, subject, this.#decode(args)));
    } finally {
      running.pop();
    }
  }
}

/**
 * Answers one request of the core's.
 * @param {Engine} engine
 * @param {Host} host
 * @param {any} request
 */
export function serveTrace(engine, host, request) {
  const key = `trace ${request.trace}`;
  if (!host.memos.has(key)) {
    host.memos.set(key, new Trace(engine, host));
    host.postponed.push(() => host.memos.delete(key));
  }
  return host.memos.get(key).serve(request);
}
