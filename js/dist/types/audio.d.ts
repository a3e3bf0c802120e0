export { audioToTensor } from './helpers/audio.js';
export type AudioOptions = import('./helpers/audio.js').AudioOptions;
export type AudioSource = import('./helpers/audio.js').AudioSource;
/** @typedef {import('./helpers/audio.js').AudioOptions} AudioOptions */
/** @typedef {import('./helpers/audio.js').AudioSource} AudioSource */
