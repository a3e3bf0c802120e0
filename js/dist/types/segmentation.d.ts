export { classMap, overlay } from './helpers/segmentation.js';
export type ClassMap = import('./helpers/segmentation.js').ClassMap;
export type ClassMapOptions = import('./helpers/segmentation.js').ClassMapOptions;
export type OverlayOptions = import('./helpers/segmentation.js').OverlayOptions;
/** @typedef {import('./helpers/segmentation.js').ClassMap} ClassMap */
/** @typedef {import('./helpers/segmentation.js').ClassMapOptions} ClassMapOptions */
/** @typedef {import('./helpers/segmentation.js').OverlayOptions} OverlayOptions */
