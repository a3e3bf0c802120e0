export { createBuilder } from './graph/builder.js';
export { checkModel } from './graph/check.js';
export { constantValue, consumers, containingScope, findPath, inputNodes, kernelsOf, mapSubgraph, nodesOf, producers, tensorsOf, walkBackward, } from './graph/topology.js';
export type Builder = import('./graph/builder.js').Builder;
export type BuilderLayer = import('./graph/builder.js').BuilderLayer;
export type Tracer = import('./model/tracer.js').Tracer;
export type TracedClass = import('./model/tracer.js').TracedClass;
export type TracedTensor = import('./model/tracer.js').TracedTensor;
export type Node = import('./graph/topology.js').Node;
export type Scope = import('./graph/topology.js').Scope;
/** @typedef {import('./graph/builder.js').Builder} Builder */
/** @typedef {import('./graph/builder.js').BuilderLayer} BuilderLayer */
/** @typedef {import('./model/tracer.js').Tracer} Tracer */
/** @typedef {import('./model/tracer.js').TracedClass} TracedClass */
/** @typedef {import('./model/tracer.js').TracedTensor} TracedTensor */
/** @typedef {import('./graph/topology.js').Node} Node */
/** @typedef {import('./graph/topology.js').Scope} Scope */
