export { loadModel } from './helpers/worker/model.js';
export type WorkerModel = import('./helpers/worker/model.js').WorkerModel;
export type WorkerOptions = import('./helpers/worker/model.js').WorkerOptions;
/** @typedef {import('./helpers/worker/model.js').WorkerModel} WorkerModel */
/** @typedef {import('./helpers/worker/model.js').WorkerOptions} WorkerOptions */
