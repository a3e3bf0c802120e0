/// <reference lib="esnext.disposable" />
export * from './types/graph.js';
