/// <reference lib="esnext.disposable" />
export * from './types/worker.js';
