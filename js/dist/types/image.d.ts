export { imageToTensor } from './helpers/image.js';
export type ImageOptions = import('./helpers/image.js').ImageOptions;
export type ImageSource = import('./helpers/pixels.js').ImageSource;
/** @typedef {import('./helpers/image.js').ImageOptions} ImageOptions */
/** @typedef {import('./helpers/pixels.js').ImageSource} ImageSource */
