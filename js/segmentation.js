export { classMap, overlay } from './helpers/segmentation.js';

/** @typedef {import('./helpers/segmentation.js').ClassMap} ClassMap */
/** @typedef {import('./helpers/segmentation.js').ClassMapOptions} ClassMapOptions */
/** @typedef {import('./helpers/segmentation.js').OverlayOptions} OverlayOptions */
