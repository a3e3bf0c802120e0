export { createBuilder } from './graph/builder.js';
export { checkModel } from './graph/check.js';
export {
  constantValue,
  consumers,
  containingScope,
  findPath,
  inputNodes,
  kernelsOf,
  mapSubgraph,
  nodesOf,
  producers,
  tensorsOf,
  walkBackward,
} from './graph/topology.js';

/** @typedef {import('./graph/builder.js').Builder} Builder */
/** @typedef {import('./graph/builder.js').BuilderLayer} BuilderLayer */
/** @typedef {import('./model/tracer.js').Tracer} Tracer */
/** @typedef {import('./model/tracer.js').TracedClass} TracedClass */
/** @typedef {import('./model/tracer.js').TracedTensor} TracedTensor */
/** @typedef {import('./graph/topology.js').Node} Node */
/** @typedef {import('./graph/topology.js').Scope} Scope */
