// A TensorFlow graph as calls. Most of its nodes hold a constant or pass a value on, and are left out.
import { nodesOf, producers } from 'kerasm/graph';
import { knownSize } from '../../js/cli/read/rows.js';

/** @typedef {import('kerasm/graph').Node} Node */
/** @typedef {import('./describe.js').Call} Call */

/** Without the calls that a SavedModel wraps its ops in. @param {Node} node */
const shortName = ({ name }) => name.replace(/^((Stateful)?PartitionedCall[_\d]*\/)+/, '');

/** Counted as `countParams` counts it. @param {Node} node */
function weightSize({ className, outputs: [{ shape, dtype }] }) {
  const isWeight =
    className === 'Const' ? dtype === 'float32' && shape.length : /^Var/.test(className);
  return isWeight ? knownSize(shape) : 0;
}

/** The names of a node, and of those in its branches or loop. @param {Node} node @returns {string[]} */
const namesIn = (node) => [node.name, ...nodesOf(node).flatMap(namesIn)];

/** @param {import('kerasm').Model} model @returns {import('./describe.js').Structure} */
export function structureOfGraph(model) {
  const inputs = new Set(producers(model.inputs));
  /** @type {Map<unknown, Call>} */
  const makers = new Map();
  /** The size of the weights behind each constant, until a call counts them. @type {Map<unknown, number>} */
  const uncounted = new Map();
  const shownAs = new Map();
  const calls = [];
  for (const node of nodesOf(model).filter(({ outputs }) => outputs.length)) {
    const sources = [...new Set(node.inputs.flatMap((tensor) => makers.get(tensor) ?? []))];
    let parameters = weightSize(node);
    for (const tensor of node.inputs) {
      parameters += uncounted.get(tensor) ?? 0;
      uncounted.delete(tensor);
    }
    if (!sources.length && !inputs.has(node) && inputs.size) {
      uncounted.set(node.outputs[0], parameters);
      continue;
    }
    const passesOn = node.className === 'Identity' && sources.length;
    const call = passesOn ? sources[0] : { name: shortName(node), node, parameters, sources };
    if (!passesOn) calls.push(call);
    for (const tensor of node.outputs) makers.set(tensor, call);
    for (const name of namesIn(node)) shownAs.set(name, call.name);
  }
  return { calls, makerOf: (end) => makers.get(producers(end)[0].outputs[0]), shownAs };
}
