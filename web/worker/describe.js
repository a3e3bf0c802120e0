// A model's graph as plain data for the page.
import { nodesOf } from 'kerasm/graph';

/** @typedef {import('kerasm/graph').Node} Node */
/** @typedef {import('kerasm').Layer} Layer */

/**
 * One call to a layer, or one op of a TensorFlow graph.
 * @typedef {object} LayerInfo
 * @property {string} name
 * @property {string} className
 * @property {(number | null)[][]} inputShapes
 * @property {(number | null)[][]} outputShapes
 * @property {number} parameters
 * @property {number[]} sources The positions of the calls that it reads from.
 * @property {LayerInfo[]} [layers] A nested model's.
 */

/**
 * The same call as the library's objects. Ops, and a Sequential's input, have no layer.
 * @typedef {{node: Node, layer?: Layer, sources: Call[], inner?: Call[]}} Call
 */

/**
 * @param {import('kerasm').Model | Layer} model
 * @param {Node[]} nodes The calls in it, in an order that can run.
 * @returns {Call[]}
 */
export function callsOf(model, nodes) {
  const layers = new Map(model.layers?.map((layer) => [layer.name, layer]));
  /** @type {Map<unknown, Call>} */
  const makers = new Map();
  return nodes.map((node) => {
    const layer = layers.get(node.name);
    const sources = [...new Set(node.inputs.flatMap((tensor) => makers.get(tensor) ?? []))];
    const call = { node, layer, sources, inner: layer?.layers && callsOf(layer, nodesOf(node)) };
    for (const tensor of node.outputs) makers.set(tensor, call);
    return call;
  });
}

/** @param {Call[]} calls @returns {LayerInfo[]} */
export function describe(calls) {
  const positions = new Map(calls.map((call, at) => [call, at]));
  return calls.map(({ node, layer, sources, inner }) => ({
    name: node.name,
    className: node.className,
    inputShapes: node.inputs.map(({ shape }) => shape),
    outputShapes: node.outputs.map(({ shape }) => shape),
    parameters: layer?.params ?? 0,
    sources: sources.map((source) => Number(positions.get(source))),
    layers: inner && describe(inner),
  }));
}

/** @param {Call} call @returns {Record<string, any>} */
export function configOf({ layer }) {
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
