/// <reference lib="esnext.disposable" />
export * from './types/segmentation.js';
