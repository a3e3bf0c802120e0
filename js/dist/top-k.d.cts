/// <reference lib="esnext.disposable" />
export * from './types/top-k.js';
