import { KerasmError } from '../engine/errors.js';
import { checkOptions } from '../engine/options.js';
import { Model } from '../model/model.js';
import { handles } from '../model/owner.js';
import { badArgument, isShape, quote } from '../model/structures.js';

/** @typedef {import('../model/owner.js').Owner} Owner */
/** @typedef {import('../model/owner.js').SymbolicTensor} SymbolicTensor */
/** @typedef {import('./builder.js').Builder} Builder */

/**
 * One call to a layer, or a node of a TensorFlow graph, whose `className` is its op.
 * @typedef {object} Node
 * @property {string} name The layer's.
 * @property {string} className
 * @property {number} depth Keras's: 0 at the outputs, and negative on a branch that only a loss needs.
 * @property {SymbolicTensor[]} inputs
 * @property {SymbolicTensor[]} controlInputs Computed before it, but not read.
 * @property {SymbolicTensor[]} outputs
 */

/**
 * @typedef {object} Scope
 * @property {'branch' | 'loop'} kind
 * @property {string} name Of the `cond` or `whileLoop`.
 * @property {'then' | 'else' | 'test' | 'body' | `branch_${number}`} part
 */

/** @template T @typedef {T | Iterable<T>} OneOrMore */

/** What each `km_truth` means, in its order. The last, for what is no predicate, is left out. */
const TRUTHS = [null, false, true];

/** @param {any} parts @returns {any[]} */
const listOf = (parts) =>
  parts?.[Symbol.iterator] && typeof parts === 'object' ? [...parts] : [parts];

/** @param {any} part */
const kindOf = (part) => handles.get(part)?.kind;

/** @param {any} part @returns {Owner} */
const ownerOf = (part) =>
  handles.get(part)?.owner ?? badArgument('Expected a tensor, node or model of a graph.');

/** @param {Owner} owner @param {string} kind @param {any} parts */
const idsOf = (owner, kind, parts) => listOf(parts).map((part) => owner.idOf(part, kind));

/** @param {Owner} owner @param {any} described @returns {Node} */
export function toNode(owner, { id, name, className, depth, controls, inputs, outputs }) {
  return owner.part('node', id, () => {
    const read = inputs.map((/** @type {any} */ input) => owner.tensor(input));
    const controlInputs = read.splice(read.length - controls);
    const given = outputs.map((/** @type {any} */ output) => owner.tensor(output));
    return { name, className, depth, inputs: read, controlInputs, outputs: given };
  });
}

/** @param {Owner} owner @param {string} name @param {any} request @returns {Node[]} */
const askForNodes = (owner, name, request) =>
  owner.ask(name, request).map((/** @type {any} */ node) => toNode(owner, node));

/**
 * The nodes of a model, deepest first as Keras orders them, or of a builder, as they were made.
 * Given a node, the nodes inside the model that it calls, or inside its branches.
 * @param {Model | Builder | Node} graph
 */
export function nodesOf(graph) {
  const owner = ownerOf(graph);
  return askForNodes(
    owner,
    'km_graph_nodes',
    kindOf(graph) === 'model' ? 0 : owner.idOf(graph, 'node'),
  );
}

/** Every tensor of a graph. @param {Model | Builder | Node} graph */
export const tensorsOf = (graph) => nodesOf(graph).flatMap((node) => node.outputs);

/** @param {'produced' | 'consumed'} relation @param {OneOrMore<SymbolicTensor>} tensors */
function neighbors(relation, tensors) {
  const list = listOf(tensors);
  if (!list.length) return [];
  const owner = ownerOf(list[0]);
  return askForNodes(owner, 'km_graph_neighbors', { [relation]: idsOf(owner, 'tensor', list) });
}

/** The nodes that give these tensors, each once. @param {OneOrMore<SymbolicTensor>} tensors */
export const producers = (tensors) => neighbors('produced', tensors);

/** The nodes that read any of these tensors, each once. @param {OneOrMore<SymbolicTensor>} tensors */
export const consumers = (tensors) => neighbors('consumed', tensors);

/** The nodes that must run before this one, those of its control inputs included. @param {Node} node */
export function inputNodes(node) {
  ownerOf(node).idOf(node, 'node');
  return producers([...node.inputs, ...node.controlInputs]);
}

/**
 * The nodes that the seeds depend on.
 * @param {OneOrMore<Node | SymbolicTensor>} seeds A tensor stands for its producer.
 * @param {object} [options]
 * @param {boolean} [options.inclusive] Whether the seeds are in the result; true by default.
 * @param {Iterable<Node>} [options.within] It leaves these nowhere, and ignores other seeds.
 * @param {(node: Node) => unknown} [options.where] It enters only the nodes that pass.
 * @param {OneOrMore<SymbolicTensor>} [options.stopAt] It does not go through these.
 * @param {boolean} [options.controlInputs] Whether it follows control inputs too.
 * @param {boolean} [options.onlyDifferentiable] It stops at nodes that pass no gradient back.
 */
export function walkBackward(seeds, options) {
  checkOptions('walkBackward', options, [
    'inclusive',
    'within',
    'where',
    'stopAt',
    'controlInputs',
    'onlyDifferentiable',
  ]);
  const {
    inclusive,
    within,
    where,
    stopAt = [],
    controlInputs,
    onlyDifferentiable,
  } = options ?? {};
  if (where && typeof where !== 'function') badArgument('where must be a function of a node.');
  const list = listOf(seeds);
  if (!list.length) return [];
  const owner = ownerOf(list[0]);
  const tensors = list.filter((seed) => kindOf(seed) === 'tensor');
  const nodes = list.filter((seed) => kindOf(seed) !== 'tensor');
  const everyNode = () => {
    const beside_nodes = idsOf(owner, 'node', nodes[0] ?? producers(tensors[0]));
    return askForNodes(owner, 'km_graph_neighbors', { beside_nodes });
  };
  return askForNodes(owner, 'km_graph_walk', {
    seeds: idsOf(owner, 'tensor', tensors),
    seed_nodes: idsOf(owner, 'node', nodes),
    stops: idsOf(owner, 'tensor', stopAt),
    within_nodes: within && idsOf(owner, 'node', within),
    refused_nodes:
      where &&
      idsOf(
        owner,
        'node',
        everyNode().filter((node) => !where(node)),
      ),
    inclusive,
    controlInputs,
    onlyDifferentiable,
  });
}

/**
 * A path along which `to` depends on `from`, both included; null if there is none.
 * @param {SymbolicTensor} from
 * @param {SymbolicTensor} to
 * @returns {{tensors: SymbolicTensor[], text: string} | null}
 */
export function findPath(from, to) {
  const owner = ownerOf(from);
  const { tensors, text } = owner.ask('km_graph_path', {
    ends: idsOf(owner, 'tensor', [from, to]),
  });
  return tensors.length
    ? { tensors: tensors.map((/** @type {any} */ x) => owner.tensor(x)), text }
    : null;
}

/**
 * What it takes to compute `outputs` from `sources`: the nodes in an order that can run, and the
 * inputs that are needed besides.
 * @param {OneOrMore<SymbolicTensor>} outputs
 * @param {object} [options]
 * @param {OneOrMore<SymbolicTensor>} [options.sources]
 * @param {OneOrMore<SymbolicTensor>} [options.allowedInputs] Needing any other input is an error.
 * @returns {{nodes: Node[], inputs: SymbolicTensor[]}}
 */
export function mapSubgraph(outputs, options) {
  checkOptions('mapSubgraph', options, ['sources', 'allowedInputs']);
  const { sources = [], allowedInputs } = options ?? {};
  const list = listOf(outputs);
  const owner = ownerOf(list[0]);
  const found = askForNodes(owner, 'km_graph_subgraph', {
    outputs: idsOf(owner, 'tensor', list),
    sources: idsOf(owner, 'tensor', sources),
    allowed: allowedInputs && idsOf(owner, 'tensor', allowedInputs),
  });
  const isInput = (/** @type {Node} */ node) =>
    node.className === (owner.isGraph ? 'Placeholder' : 'InputLayer');
  return {
    nodes: found.filter((node) => !isInput(node)),
    inputs: found.filter(isInput).map((node) => node.outputs[0]),
  };
}

/**
 * The value of a predicate, or null if only running can tell.
 * @param {boolean | 0 | 1 | SymbolicTensor} predicate
 */
export function constantValue(predicate) {
  if (typeof predicate === 'boolean') return predicate;
  if (predicate === 0 || predicate === 1) return predicate === 1;
  if (kindOf(predicate) === 'tensor') {
    const owner = ownerOf(predicate);
    const truth = TRUTHS[owner.call('km_tensor_truth', owner.idOf(predicate, 'tensor'))];
    if (truth !== undefined) return truth;
  }
  const found = kindOf(predicate)
    ? quote(predicate.name)
    : typeof predicate === 'object'
      ? 'an object'
      : quote(predicate);
  throw new KerasmError(
    'bad-type',
    `A predicate must be a boolean, 0, 1 or a tensor of one value, not ${found}.`,
  );
}

/**
 * The innermost branch or loop that holds a node; null if there is none.
 * @param {Node} node
 * @param {object} [options]
 * @param {Scope['kind']} [options.kind] Passes over scopes of the other kind.
 * @param {Scope} [options.stopAt] Looks no further out than this one, and gives it if it gets there.
 * @returns {Scope | null}
 */
export function containingScope(node, options) {
  checkOptions('containingScope', options, ['kind', 'stopAt']);
  const { kind, stopAt } = options ?? {};
  const owner = ownerOf(node);
  const nodeId = owner.idOf(node, 'node');
  if (!owner.engine.exports.km_node_scopes) return null; // the core module has no branches
  for (const { id, ...described } of owner.ask('km_node_scopes', nodeId)) {
    const scope = owner.part('scope', id, () => described);
    if (!kind || scope.kind === kind || (stopAt && id === owner.idOf(stopAt, 'scope')))
      return scope;
  }
  return null;
}

/**
 * The kernels that a node was compiled into, each with all the nodes that were fused into it. A node
 * that costs nothing, such as a reshape, has none.
 * @param {Model} model
 * @param {Node} node
 * @param {number[][]} [inputShapes] One for each input. By default the model's own, with a batch of 1.
 * @returns {{op: string, nodes: Node[]}[]}
 */
export function kernelsOf(model, node, inputShapes) {
  if (!(model instanceof Model)) badArgument('Only a model has kernels.');
  const owner = ownerOf(model);
  const shapes =
    inputShapes ??
    model.inputs.map(({ shape }) => shape.map((size, axis) => size ?? (axis ? null : 1)));
  if (!Array.isArray(shapes) || !shapes.every(isShape))
    badArgument('inputShapes must be a list of shapes.');
  return owner
    .ask('km_node_kernels', owner.idOf(node, 'node'), shapes)
    .map((/** @type {any} */ { op, nodes }) => ({
      op,
      nodes: nodes.map((/** @type {any} */ fused) => toNode(owner, fused)),
    }));
}
