/// <reference lib="esnext.disposable" />
export * from './types/webgpu.js';
