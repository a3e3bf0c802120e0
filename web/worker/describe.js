// A model's graph as plain data for the page.
import { nodesOf, producers } from 'kerasm/graph';

/** @typedef {import('kerasm/graph').Node} Node */
/** @typedef {import('kerasm').Layer} Layer */
/** @typedef {import('../format.js').Shape} Shape */

/**
 * One call to a layer, or one op of a TensorFlow graph.
 * @typedef {object} LayerInfo
 * @property {string} name
 * @property {string} className
 * @property {Shape[]} inputShapes
 * @property {Shape[]} outputShapes
 * @property {number} parameters
 * @property {number[]} sources The positions of the calls that it reads from.
 * @property {LayerInfo[]} [layers] A nested model's.
 */

/**
 * The same call as the library's objects. Ops, and a Sequential's input, have no layer.
 * @typedef {{name: string, parameters: number, node: Node, layer?: Layer, sources: Call[], inner?: Call[]}} Call
 */

/**
 * @typedef {object} Structure
 * @property {Call[]} calls In an order that can run.
 * @property {(end: Node['inputs'][number]) => Call | undefined} makerOf For an input or output.
 * @property {Map<string, string>} [shownAs] In a graph, the call that each node is a part of.
 */

/**
 * @param {import('kerasm').Model | Layer} model
 * @param {Node[]} nodes The calls in it, in an order that can run.
 * @returns {Call[]}
 */
function callsOf(model, nodes) {
  const layers = new Map(model.layers?.map((layer) => [layer.name, layer]));
  /** @type {Map<unknown, Call>} */
  const makers = new Map();
  return nodes.map((node) => {
    const layer = layers.get(node.name);
    const sources = [...new Set(node.inputs.flatMap((tensor) => makers.get(tensor) ?? []))];
    const inner = layer?.layers && callsOf(layer, nodesOf(node));
    const call = { name: node.name, parameters: layer?.params ?? 0, node, layer, sources, inner };
    for (const tensor of node.outputs) makers.set(tensor, call);
    return call;
  });
}

/** @param {import('kerasm').Model} model @returns {Structure} */
export function structureOfLayers(model) {
  const calls = callsOf(model, nodesOf(model));
  const byNode = new Map(calls.map((call) => [call.node, call]));
  return { calls, makerOf: (end) => byNode.get(producers(end)[0]) };
}

/**
 * The calls that depend on `start`, in order, with those of a nested model in its place.
 * @param {Call[]} calls @param {Call | undefined} start
 * @returns {Generator<Call>}
 */
export function* callsAfter(calls, start) {
  const reached = new Set([start]);
  for (const call of calls) {
    if (!call.sources.some((source) => reached.has(source))) continue;
    reached.add(call);
    if (call.inner) yield* callsAfter(call.inner, call.inner[0]);
    else yield call;
  }
}

/** @param {Node['inputs'][number]} tensor */
const shapeIfKnown = ({ shape, unknownRank }) => (unknownRank ? undefined : shape);

/** @param {Call[]} calls @returns {LayerInfo[]} */
export function describe(calls) {
  const positions = new Map(calls.map((call, at) => [call, at]));
  return calls.map(({ name, parameters, node, sources, inner }) => ({
    name,
    className: node.className,
    inputShapes: node.inputs.map(shapeIfKnown),
    outputShapes: node.outputs.map(shapeIfKnown),
    parameters,
    sources: sources.map((source) => Number(positions.get(source))),
    layers: inner && describe(inner),
  }));
}

/** @param {Call} call @returns {Record<string, any>} */
function configOf({ layer }) {
  try {
    return layer?.getConfig() ?? {};
  } catch {
    return {}; // a layer that Python put together may have none
  }
}

/** These move values about, and change none. */
const REARRANGES =
  /^(Identity|Reshape|Flatten|Squeeze|ExpandDims|Permute|Transpose|\w*Dropout|UpSampling|Cropping|Resiz|StopGradient)/;

/** Whether it ends in a sigmoid or a softmax. @param {Call | undefined} call @returns {boolean} */
export function givesProbabilities(call) {
  while (call && REARRANGES.test(call.node.className)) [call] = call.sources;
  if (!call) return false;
  if (call.inner) return call.node.outputs.length === 1 && givesProbabilities(call.inner.at(-1));
  const config = configOf(call);
  const activation = config.activation ?? config.layer?.config?.activation ?? config.function;
  const isRecurrent = 'return_sequences' in config;
  return (
    !isRecurrent &&
    [call.node.className, activation].some((name) => /(^|\.)(sigmoid|softmax)$/i.test(name))
  );
}
