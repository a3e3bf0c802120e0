// Values with two axes or more: as a picture, as a map of each channel, or as classes.
import { box, hint } from '../dom.js';
import { heat, paint, scaleOf, tile } from './canvas.js';
import { matrixView } from './matrix.js';
import { segmentsView } from './segments.js';
import { rangeOf, sumsToOne } from './values.js';

/** @typedef {import('./tensor.js').Reading} Reading */

const MOST_MAPS = 64;

/**
 * The values with their channels last. Any further axes, such as depth or time, are stacked down.
 * @param {Float64Array} values @param {number[]} sizes @param {Reading} reading
 */
function asPlanes(values, sizes, { channelsFirst, picture }) {
  if (sizes.length === 2) {
    // Some segmentation models give their pixels as one long axis.
    const isPixels = picture && sizes[0] === picture.width * picture.height;
    return { values, size: isPixels ? [picture.height, picture.width, sizes[1]] : [...sizes, 1] };
  }
  const channels = channelsFirst ? sizes[0] : sizes[sizes.length - 1];
  const width = sizes[sizes.length - (channelsFirst ? 1 : 2)];
  const area = values.length / channels;
  return {
    values: channelsFirst
      ? values.map((_, at) => values[(at % channels) * area + Math.floor(at / channels)])
      : values,
    size: [area / width, width, channels],
  };
}

/**
 * How to read the values as classes, if they are that or the user says so.
 * @param {Float64Array} values @param {number[]} size @param {Reading} reading
 */
function classKind(
  values,
  [height, width, channels],
  { picture, names, isProbability, isInteger, showAs },
) {
  const coversPicture =
    picture &&
    Math.abs(width / height - picture.width / picture.height) < 0.05 &&
    width >= picture.width / 8;
  const isSoftmax = channels > 1 && sumsToOne(values, channels);
  // Three channels are mostly an image, and many are mostly features.
  const areScores = isProbability
    ? channels !== 3
    : width === picture?.width && channels > 1 && channels !== 3 && channels <= 32;
  const isLikely =
    isSoftmax || areScores || names.length === channels || (isInteger && channels === 1);
  if (showAs ? showAs !== 'classes' : !(coversPicture && isLikely)) return undefined;
  if (channels > 1) return isProbability && !isSoftmax ? 'independent' : 'exclusive';
  if (isInteger) return 'index';
  const [low, high] = rangeOf(values);
  return low >= 0 && high <= 1 ? 'independent' : 'logit';
}

/**
 * Two axes that are no picture's, perhaps beside some of size 1.
 * @param {number[]} sizes @param {Reading} reading
 */
function isMatrix(sizes, { picture, channelsFirst, showAs }) {
  if (sizes.length === 2) return sizes[0] !== picture?.height;
  return !channelsFirst && !showAs && sizes.slice(0, -2).every((size) => size === 1);
}

/**
 * A heat map of each channel.
 * @param {number[]} size @param {(pixel: number, channel: number) => number} share @param {string[]} names
 */
function channelMaps([height, width, channels], share, names) {
  const maps = Array.from({ length: Math.min(channels, MOST_MAPS) }, (_, channel) => {
    const title = (names.length === channels && names[channel]) || `Channel ${channel}`;
    const canvas = paint([height, width], (at, band) => heat(share(at, channel), band));
    return tile(title, canvas, channels > 1 ? 'map' : 'picture');
  });
  if (channels === 1) return maps;
  const note = channels > MOST_MAPS ? [hint(`These are the first ${MOST_MAPS} channels.`)] : [];
  return [box('maps', ...maps), ...note];
}

/** @param {Float64Array} given @param {number[]} sizes @param {Reading} reading @returns {import('./tensor.js').View} */
export function mapsView(given, sizes, reading) {
  const { values, size } = asPlanes(given, sizes, reading);
  const [height, width, channels] = size;
  const { share, note } = scaleOf(values, reading);
  /** @type {(pixel: number, channel: number) => number} */
  const shareAt = (pixel, channel) => share(values[pixel * channels + channel]);

  const kind = reading.isOutput ? classKind(values, size, reading) : undefined;
  if (kind) {
    const { parts, answer } = segmentsView(values, size, kind, reading);
    const maps = channelMaps(size, shareAt, reading.names);
    return { parts: [box('segments', ...parts, ...maps), note], answer };
  }
  if (isMatrix(sizes, reading)) return matrixView(given, Number(sizes.at(-1)), reading);
  if (![1, 3].includes(channels) || reading.showAs === 'channels') {
    return { parts: [...channelMaps(size, shareAt, reading.names), note], answer: '' };
  }
  const canvas = paint([height, width], (at, band) => 255 * shareAt(at, band % channels));
  return { parts: [tile('As an image', canvas), note], answer: '' };
}
