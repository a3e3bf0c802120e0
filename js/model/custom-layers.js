// The host's half of src/keras/graph/custom.c and src/cpu/host/custom.c.
import { arrayType, sizeOf, toTyped, viewOf } from './arrays.js';
import { isTraced } from './custom-objects.js';
import { isTensor, mapNested } from './structures.js';
import { serveTrace } from './traced.js';

/** @typedef {import('../engine/dtypes.js').Tensor} Tensor */
/** @typedef {import('../engine/dtypes.js').Dtype} Dtype */
/** @typedef {import('../engine/engine.js').Engine} Engine */
/** @typedef {import('./custom-objects.js').Host} Host */
/** @typedef {(number | null)[]} Shape */

/**
 * @typedef {object} CallContext
 * @property {Record<string, Tensor>} weights By name.
 * @property {Record<string, any>} config The layer's, as Keras saved it.
 * @property {boolean} training
 * @property {any} mask Nested as the input is; `null` for a tensor that has none.
 * @property {any[]} args The call's positional arguments after the input.
 * @property {Record<string, any>} kwargs
 */

/** @typedef {ArrayLike<number | bigint | string> | {data: ArrayLike<number | bigint | string>, shape: number[], dtype?: Dtype}} CustomResult */

/** @typedef {CustomResult | CustomResult[]} Returned */

/**
 * Takes a tensor, or a list or object of them. A bare array as the result has the input's shape,
 * unless `outputShape` gives another.
 * @typedef {{(input: import('./model.js').Outputs, context: CallContext): Returned, call: Function}
 *   | {(input: any, context: CallContext): Returned, <_>(input: any, context: CallContext): Returned, call: Function}
 * } CustomFunction
 */
// The second form admits a function that declares its own input; TypeScript infers no parameter from
// overloads of which one is generic. The `call` that all functions have is redeclared, here and on
// classes, so that it does not stop the parameters of a layer's `call` from being inferred.

/** @typedef {{name: string, shape: number[], initializer?: string, trainable?: boolean}} WeightSpec */

/**
 * @typedef {object} CustomLayer
 * @property {CustomFunction} call
 * @property {WeightSpec[] | ((inputShape: any, config: any) => WeightSpec[])} [weights] In the order that Keras creates them.
 * @property {(inputShape: any, config: any) => Shape | Shape[]} [outputShape] Without it, `call` is tried on zeros.
 * @property {Dtype} [outputDtype]
 * @property {boolean} [supportsMasking] Whether the output keeps the input's mask.
 */

/** @typedef {CustomFunction | CustomLayer | {new (config: any): CustomLayer, call: Function}} CustomObject */

/** What `hasCustom` answers for a traced class. */
const TRACED = 2;

/** @param {Host} host @param {string} key @param {() => any} make */
function memo({ memos }, key, make) {
  if (!memos.has(key)) memos.set(key, make());
  return memos.get(key);
}

/** @param {Host} host @param {any} request @returns {CustomLayer} */
function definitionOf(host, { key, layer, config }) {
  const object = host.objects.get(key);
  if (typeof object !== 'function') return object;
  if (!object.prototype?.call) return { call: object };
  return memo(host, `${layer} ${key}`, () => new object(config));
}

/** @param {any} tree @param {any[]} tensors */
const fill = (tree, tensors) => mapNested(tree, (item) => tensors[item?.__tensor__]);

/**
 * @param {CustomLayer} definition
 * @param {any} request
 * @param {any[]} tensors The request's, then the weights.
 */
function invoke(definition, request, tensors) {
  const { config, training, weights = [] } = request;
  const [input, mask, args, kwargs] = fill(
    [request.input, request.mask, request.args, request.kwargs],
    tensors,
  );
  const values = tensors.slice(request.tensors.length);
  const named = Object.fromEntries(values.map((tensor, at) => [weights[at].name, tensor]));
  const result = definition.call(input, { weights: named, config, training, mask, args, kwargs });
  const isList = Array.isArray(result) && (isTensor(result[0]) || ArrayBuffer.isView(result[0]));
  return { isList, results: /** @type {any[]} */ (isList ? result : [result]) };
}

/** @param {any} request */
const weightSpecs = ({ weights = [] }) =>
  weights.map((/** @type {WeightSpec} */ { shape }) => ({ shape, dtype: 'float32' }));

/** In a remembered shape, the size that is the input's batch size. */
const BATCH = -1;

/**
 * The outputs' shapes and dtypes for inputs of zeros.
 * @param {CustomLayer} definition
 * @param {any} request
 * @param {number} batch For an unknown batch. Other unknown sizes follow from it.
 */
function tryOnZeros(definition, request, batch) {
  /** @type {(size: number | null, axis: number) => number} */
  const known = (size, axis) => size ?? (axis ? 16 * (batch + 1) : batch);
  const zeros = [...request.tensors, ...weightSpecs(request)].map(({ shape: sizes, dtype }) => {
    const shape = sizes.map(known);
    const count = sizeOf(shape);
    const data = dtype === 'string' ? Array(count).fill('') : new (arrayType(dtype))(count);
    return { data, shape, dtype };
  });
  const { isList, results } = invoke(definition, request, zeros);
  /** @type {{shape: Shape, dtype?: Dtype}[]} */
  const outputs = results.map(({ shape = zeros[0].shape, dtype }) => ({ shape, dtype }));
  return { isList, outputs };
}

/**
 * Where sizes are unknown it tries twice, to see which of the outputs' sizes follow them.
 * @param {CustomLayer} definition
 * @param {any} request
 */
function probe(definition, request) {
  const found = tryOnZeros(definition, request, 1);
  if (!request.tensors.some((/** @type {any} */ { shape }) => shape.includes(null))) return found;
  tryOnZeros(definition, request, 2).outputs.forEach(({ shape: other }, at) => {
    found.outputs[at].shape = found.outputs[at].shape.map((size, axis) => {
      if (size === other[axis]) return size;
      return size === 1 && other[axis] === 2 ? BATCH : null;
    });
  });
  return found;
}

/**
 * What was found for any batch size is remembered, so that most layers are tried only while loading.
 * @param {Host} host
 * @param {CustomLayer} definition
 * @param {any} request
 */
function findOutputs({ memos }, definition, request) {
  const { shape = [] } = request.tensors[0] ?? {};
  const rows = request.tensors.map((/** @type {any} */ tensor) => tensor.shape.slice(1));
  const key = `${request.layer} ${JSON.stringify(rows)}`;
  /** @type {ReturnType<typeof probe>} */
  let found;
  try {
    found = memos.get(key) ?? probe(definition, request);
  } catch {
    // The real call will show the error, or that the shape differs.
    found = { isList: false, outputs: [{ shape: shape.length ? [BATCH, ...rows[0]] : [] }] };
  }
  const isSettled = found.outputs.every((output) => !output.shape.includes(null));
  if (shape[0] === null && isSettled) memos.set(key, found);
  /** @param {number | null} size */
  const sized = (size) => (size === BATCH ? shape[0] : size);
  const outputs = found.outputs.map((output) => ({ ...output, shape: output.shape.map(sized) }));
  return { isList: found.isList, outputs };
}

/** @param {Host} host @param {any} request */
function plan(host, request) {
  const definition = definitionOf(host, request);
  const { weights = [], outputDtype, supportsMasking } = definition;
  const inputShape = fill(
    request.input,
    request.tensors.map((/** @type {any} */ x) => x.shape),
  );
  request.weights =
    typeof weights === 'function' ? weights.call(definition, inputShape, request.config) : weights;
  const stated = definition.outputShape?.(inputShape, request.config);
  const isList = Array.isArray(stated?.[0]);
  const found = stated
    ? { isList, outputs: (isList ? stated : [stated]).map((shape) => ({ shape })) }
    : findOutputs(host, definition, request);
  const outputs = found.outputs.map((output) =>
    outputDtype ? { ...output, dtype: outputDtype } : output,
  );
  return { ...found, outputs, weights: request.weights, keepsMask: !!supportsMasking };
}

/** @param {Engine} engine @param {number} address @param {any} spec @returns {Tensor} */
function readTensor(engine, address, spec) {
  const view = viewOf(engine, address, spec);
  /** @param {number} string */
  const text = (string) => engine.text(string + 4, engine.ints(string, 1)[0]);
  return { data: spec.dtype === 'string' ? Array.from(view, text) : view.slice(), ...spec };
}

/**
 * Copies strings to where a running step keeps them, and gives their addresses.
 * @param {Engine} engine @param {number} step @param {unknown} texts
 */
function storeTexts(engine, step, texts) {
  if (!Array.isArray(texts) || texts.some((text) => typeof text !== 'string')) return undefined;
  return texts.map((text) =>
    engine.withCopy(text, (bytes, length) => engine.call('km_custom_string', step, bytes, length)),
  );
}

/** @param {Engine} engine @param {Host} host @param {any} request @param {number} table */
function run(engine, host, request, table) {
  const specs = [...request.tensors, ...weightSpecs(request)];
  const { outputs } = request;
  const addresses = [...engine.ints(table, specs.length + outputs.length + 1)];
  const tensors = specs.map((spec, at) => readTensor(engine, addresses[at], structuredClone(spec)));
  const { results } = invoke(definitionOf(host, request), request, tensors);
  if (results.length !== outputs.length) {
    throw new Error(`It gave ${results.length} outputs, where ${outputs.length} were expected.`);
  }
  results.forEach((result, at) => {
    const { shape, dtype = 'float32' } = outputs[at];
    const values = result?.data ?? result;
    const data =
      dtype === 'string'
        ? storeTexts(engine, addresses[addresses.length - 1], values)
        : toTyped(values, dtype);
    if (data?.length !== sizeOf(shape) || `${result.shape ?? shape}` !== `${shape}`) {
      const found = data
        ? `${data.length} values${result.shape ? ` of shape [${result.shape}]` : ''}`
        : 'no tensor';
      throw new Error(
        `It gave ${found}, where the shape [${shape}] was expected; an outputShape method can state another.`,
      );
    }
    viewOf(engine, addresses[specs.length + at], { shape, dtype }).set(data);
  });
  return 1;
}

/**
 * @param {Engine} engine
 * @param {(id: number) => Host} findHost
 */
export function serveCustomLayers(engine, findHost) {
  /** @param {(host: Host, request: any, table: number) => number} work */
  const caught =
    (work) =>
    (/** @type {number[]} */ ...[id, request, table]) => {
      try {
        const result = work(findHost(id), JSON.parse(engine.text(request)), table);
        engine.hostError = undefined; // the core has got past any earlier one
        return result;
      } catch (error) {
        engine.hostError = error ?? 'nothing';
        return 0;
      }
    };
  /** @type {Engine['host']} */
  const callbacks = {
    hasCustom: (id, key) => {
      const object = findHost(id).objects.get(engine.text(key));
      return isTraced(object) ? TRACED : Boolean(object);
    },
    listsProblems: (id) => !!findHost(id).onProblem,
    reportProblem: (id, status, message) => {
      findHost(id).onProblem?.(status, engine.text(message), engine.hostError);
      engine.hostError = undefined;
    },
    runCustom: caught((host, request, table) => run(engine, host, request, table)),
    planCustom: caught((host, request) => {
      const answer = request.trace ? serveTrace(engine, host, request) : plan(host, request);
      const reply = engine.encode(`${JSON.stringify(answer)}\0`);
      const address = engine.call('km_host_allocate', reply.length) >>> 0;
      engine.bytes().set(reply, address);
      return address;
    }),
  };
  Object.assign(engine.host, callbacks);
}
