export { loadModel } from './webgpu/model.js';
export type GpuModel = import('./webgpu/model.js').GpuModel;
export type GpuOptions = import('./webgpu/model.js').GpuOptions;
/** @typedef {import('./webgpu/model.js').GpuModel} GpuModel */
/** @typedef {import('./webgpu/model.js').GpuOptions} GpuOptions */
