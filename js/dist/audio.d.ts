/// <reference lib="esnext.disposable" />
export * from './types/audio.js';
