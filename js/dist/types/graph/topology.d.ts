import { Model } from '../model/model.js';
export type Owner = import('../model/owner.js').Owner;
export type SymbolicTensor = import('../model/owner.js').SymbolicTensor;
export type Builder = import('./builder.js').Builder;
export type Node = {
    /**
     * The layer's.
     */
    name: string;
    className: string;
    /**
     * Keras's: 0 at the outputs, and negative on a branch that only a loss needs.
     */
    depth: number;
    inputs: SymbolicTensor[];
    /**
     * Computed before it, but not read.
     */
    controlInputs: SymbolicTensor[];
    outputs: SymbolicTensor[];
};
export type Scope = {
    kind: 'branch' | 'loop';
    /**
     * Of the `cond` or `whileLoop`.
     */
    name: string;
    part: 'then' | 'else' | 'test' | 'body' | `branch_${number}`;
};
export type OneOrMore<T> = T | Iterable<T>;
/** @param {Owner} owner @param {any} described @returns {Node} */
export declare function toNode(owner: Owner, { id, name, className, depth, controls, inputs, outputs }: any): Node;
/**
 * The nodes of a model, deepest first as Keras orders them, or of a builder, as they were made.
 * Given a node, the nodes inside the model that it calls, or inside its branches.
 * @param {Model | Builder | Node} graph
 */
export declare function nodesOf(graph: Model | Builder | Node): Node[];
/** Every tensor of a graph. @param {Model | Builder | Node} graph */
export declare const tensorsOf: (graph: Model | Builder | Node) => import("../model/owner.js").SymbolicTensor[];
/** The nodes that give these tensors, each once. @param {OneOrMore<SymbolicTensor>} tensors */
export declare const producers: (tensors: OneOrMore<SymbolicTensor>) => Node[];
/** The nodes that read any of these tensors, each once. @param {OneOrMore<SymbolicTensor>} tensors */
export declare const consumers: (tensors: OneOrMore<SymbolicTensor>) => Node[];
/** The nodes that must run before this one, those of its control inputs included. @param {Node} node */
export declare function inputNodes(node: Node): Node[];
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
export declare function walkBackward(seeds: OneOrMore<Node | SymbolicTensor>, options?: {
    inclusive?: boolean;
    within?: Iterable<Node>;
    where?: (node: Node) => unknown;
    stopAt?: OneOrMore<SymbolicTensor>;
    controlInputs?: boolean;
    onlyDifferentiable?: boolean;
}): Node[];
/**
 * A path along which `to` depends on `from`, both included; null if there is none.
 * @param {SymbolicTensor} from
 * @param {SymbolicTensor} to
 * @returns {{tensors: SymbolicTensor[], text: string} | null}
 */
export declare function findPath(from: SymbolicTensor, to: SymbolicTensor): {
    tensors: SymbolicTensor[];
    text: string;
} | null;
/**
 * What it takes to compute `outputs` from `sources`: the nodes in an order that can run, and the
 * inputs that are needed besides.
 * @param {OneOrMore<SymbolicTensor>} outputs
 * @param {object} [options]
 * @param {OneOrMore<SymbolicTensor>} [options.sources]
 * @param {OneOrMore<SymbolicTensor>} [options.allowedInputs] Needing any other input is an error.
 * @returns {{nodes: Node[], inputs: SymbolicTensor[]}}
 */
export declare function mapSubgraph(outputs: OneOrMore<SymbolicTensor>, options?: {
    sources?: OneOrMore<SymbolicTensor>;
    allowedInputs?: OneOrMore<SymbolicTensor>;
}): {
    nodes: Node[];
    inputs: SymbolicTensor[];
};
/**
 * The value of a predicate, or null if only running can tell.
 * @param {boolean | 0 | 1 | SymbolicTensor} predicate
 */
export declare function constantValue(predicate: boolean | 0 | 1 | SymbolicTensor): boolean | null;
/**
 * The innermost branch or loop that holds a node; null if there is none.
 * @param {Node} node
 * @param {object} [options]
 * @param {Scope['kind']} [options.kind] Passes over scopes of the other kind.
 * @param {Scope} [options.stopAt] Looks no further out than this one, and gives it if it gets there.
 * @returns {Scope | null}
 */
export declare function containingScope(node: Node, options?: {
    kind?: Scope['kind'];
    stopAt?: Scope;
}): Scope | null;
/**
 * The kernels that a node was compiled into, each with all the nodes that were fused into it. A node
 * that costs nothing, such as a reshape, has none.
 * @param {Model} model
 * @param {Node} node
 * @param {number[][]} [inputShapes] One for each input. By default the model's own, with a batch of 1.
 * @returns {{op: string, nodes: Node[]}[]}
 */
export declare function kernelsOf(model: Model, node: Node, inputShapes?: number[][]): {
    op: string;
    nodes: Node[];
}[];
