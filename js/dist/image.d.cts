/// <reference lib="esnext.disposable" />
export * from './types/image.js';
