export { loadModel } from './helpers/worker/model.js';

/** @typedef {import('./helpers/worker/model.js').WorkerModel} WorkerModel */
/** @typedef {import('./helpers/worker/model.js').WorkerOptions} WorkerOptions */
