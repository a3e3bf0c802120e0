export { KerasmError } from './engine/errors.js';
export { loadModel } from './load/load-model.js';
export type Model = import('./model/model.js').Model;
export type Layer = import('./model/layer.js').Layer;
export type Tensor = import('./engine/dtypes.js').AnyTensor;
export type Result = import('./engine/dtypes.js').Tensor;
export type SymbolicTensor = import('./model/owner.js').SymbolicTensor;
export type Weight = Tensor & {
    path: string;
};
export type CustomLayer = import('./model/custom-layers.js').CustomLayer;
export type CustomFunction = import('./model/custom-layers.js').CustomFunction;
export type LoadOptions = import('./load/load-model.js').LoadOptions;
export type ModelSource = import('./load/load-model.js').ModelSource;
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
