export { loadModel } from './webgpu/model.js';

/** @typedef {import('./webgpu/model.js').GpuModel} GpuModel */
/** @typedef {import('./webgpu/model.js').GpuOptions} GpuOptions */
