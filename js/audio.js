export { audioToTensor } from './helpers/audio.js';

/** @typedef {import('./helpers/audio.js').AudioOptions} AudioOptions */
/** @typedef {import('./helpers/audio.js').AudioSource} AudioSource */
