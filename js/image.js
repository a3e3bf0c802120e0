export { imageToTensor } from './helpers/image.js';

/** @typedef {import('./helpers/image.js').ImageOptions} ImageOptions */
/** @typedef {import('./helpers/pixels.js').ImageSource} ImageSource */
