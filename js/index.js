export { KerasmError } from './engine/errors.js';
export { loadModel } from './load/load-model.js';

/** @typedef {import('./model/model.js').Model} Model */
/** @typedef {import('./model/layer.js').Layer} Layer */
/** @typedef {import('./engine/dtypes.js').AnyTensor} Tensor */
/** @typedef {import('./engine/dtypes.js').Tensor} Result */
/** @typedef {import('./model/owner.js').SymbolicTensor} SymbolicTensor */
/** @typedef {Tensor & {path: string}} Weight */
/** @typedef {import('./model/custom-layers.js').CustomLayer} CustomLayer */
/** @typedef {import('./model/custom-layers.js').CustomFunction} CustomFunction */
/** @typedef {import('./load/load-model.js').LoadOptions} LoadOptions */
/** @typedef {import('./load/load-model.js').ModelSource} ModelSource */
