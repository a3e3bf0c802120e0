// A segmentation model's output as a class for each pixel, and those classes as colours.
import { badArgument, checkChoice, DATA_FORMATS, isSize, withDefaults } from './checks.js';

/** @typedef {{data: Int32Array, width: number, height: number}} ClassMap */

/**
 * @typedef {object} ClassMapOptions
 * @property {number} [threshold] With one score a pixel, those above this are class 1. By default
 *   0.5; give 0 for logits.
 * @property {'channels_last' | 'channels_first'} [dataFormat]
 * @property {number} [index] Which picture of the batch; by default the first.
 */

/**
 * @typedef {object} OverlayOptions
 * @property {(readonly number[] | null)[]} [colors] For each class, `[red, green, blue]` from 0 to
 *   255, or null to leave it clear. By default Pascal VOC's, with class 0 clear.
 * @property {number} [opacity] From 0 to 1; 0.5 by default.
 */

/**
 * The class of each pixel: the first with the highest score, as `argmax` gives.
 * @param {{data: ArrayLike<number | bigint | string>, shape: readonly number[]}} tensor Of shape
 *   `[batch, height, width, classes]` or `[batch, height, width]`.
 * @param {ClassMapOptions} [options]
 * @returns {ClassMap}
 */
export function classMap(tensor, options) {
  const defaults = { threshold: 0.5, dataFormat: 'channels_last', index: 0 };
  const { threshold, dataFormat, index } = withDefaults(options, defaults);
  checkChoice('dataFormat', dataFormat, DATA_FORMATS);
  if (!Number.isFinite(threshold))
    throw badArgument(`threshold must be a number, not ${threshold}.`);
  const { data, shape } = /** @type {any} */ (tensor) ?? {};
  const [batch, ...sizes] = Array.isArray(shape) ? shape : [];
  const isFirst = dataFormat === 'channels_first' && sizes.length === 3;
  const [height, width, classes = 1] = isFirst ? [sizes[1], sizes[2], sizes[0]] : sizes;
  const area = width * height;
  if (sizes.length > 3 || data?.length !== batch * area * classes || typeof data[0] === 'string') {
    throw badArgument(
      'classMap takes one tensor of numbers, of shape [batch, height, width, classes].',
    );
  }
  if (!isSize(index + 1) || index >= batch) {
    throw badArgument(`The batch has ${batch}, so index cannot be ${index}.`);
  }

  const holdsClasses = /Int|Uint/.test(data[Symbol.toStringTag]);
  const [pixelStep, classStep] = isFirst ? [1, area] : [classes, 1];
  const map = new Int32Array(area);
  for (let pixel = 0; pixel < area; pixel++) {
    const start = index * area * classes + pixel * pixelStep;
    let best = 0;
    for (let other = 1; other < classes; other++) {
      if (data[start + other * classStep] > data[start + best * classStep]) best = other;
    }
    map[pixel] = classes > 1 ? best : Number(holdsClasses ? data[start] : data[start] > threshold);
  }
  return { data: map, width, height };
}

/** Pascal VOC deals a class's bits to red, green and blue in turn, from the top. @param {number} index */
function vocColor(index) {
  if (index <= 0) return null;
  const color = [0, 0, 0];
  for (let bit = 0; bit < 24; bit++)
    color[bit % 3] |= ((index >> bit) & 1) << (7 - Math.floor(bit / 3));
  return color;
}

/**
 * RGBA pixels to draw over the picture, by way of `new ImageData(data, width, height)`.
 * @param {ClassMap} map
 * @param {OverlayOptions} [options]
 * @returns {{data: Uint8ClampedArray<ArrayBuffer>, width: number, height: number}}
 */
export function overlay(map, options) {
  /** @type {OverlayOptions & {opacity: number}} */
  const { colors, opacity } = withDefaults(options, { colors: undefined, opacity: 0.5 });
  if (!(opacity >= 0 && opacity <= 1))
    throw badArgument(`opacity must be from 0 to 1, not ${opacity}.`);
  const { data: classes, width, height } = map ?? {};
  if (classes?.length !== width * height) throw badArgument('overlay takes what classMap gives.');

  /** @type {Map<number, number>} Each class's four bytes, as one word. */
  const words = new Map();
  for (const index of new Set(classes)) {
    const color = colors ? colors[index] : vocColor(index);
    if (color !== null && !(color?.length === 3 && typeof color[0] === 'number')) {
      throw badArgument(`colors needs [red, green, blue] or null for class ${index}.`);
    }
    const bytes = Uint8ClampedArray.from(color ? [...color, opacity * 255] : [0, 0, 0, 0]);
    words.set(index, new Uint32Array(bytes.buffer)[0]);
  }
  const pixels = new Uint32Array(classes.length).map((_, at) => Number(words.get(classes[at])));
  return { data: new Uint8ClampedArray(pixels.buffer), width, height };
}
