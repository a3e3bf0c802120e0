// Values with two axes or more: as a picture, as a map of each channel, or as classes.
import { box, hint } from '../dom.js';
import { formatValue } from '../format.js';
import { heat, paint, tile } from './canvas.js';
import { likeliestOf, MOST_COLUMNS, numbersTable } from './matrix.js';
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

/** @param {Float64Array} given @param {number[]} sizes @param {Reading} reading @returns {import('./tensor.js').View} */
export function mapsView(given, sizes, reading) {
  const { values, size } = asPlanes(given, sizes, reading);
  const [height, width, channels] = size;
  const [low, high] = rangeOf(values);
  // Stretching probabilities would make something of nothing.
  const isFixed = reading.isProbability || (reading.isOutput && low >= 0 && high <= 1);
  const [start, span] = isFixed ? [0, 1] : [low, high - low];
  /** @type {(pixel: number, channel: number) => number} */
  const share = (pixel, channel) => (values[pixel * channels + channel] - start) / span;
  const note = hint(
    `Values run from ${formatValue(low)} to ${formatValue(high)}${isFixed ? ', shown on a scale of 0 to 1' : ''}.`,
  );

  const kind = reading.isOutput ? classKind(values, size, reading) : undefined;
  const { parts, answer } = kind
    ? segmentsView(values, size, kind, reading)
    : { parts: [], answer: '' };
  const axes = sizes.filter((length) => length > 1);
  const isMatrix = !kind && axes.length === 2 && axes[1] === sizes.at(-1) && !reading.showAs;
  if (isMatrix && reading.isOutput && axes[1] <= MOST_COLUMNS) {
    return {
      parts: [numbersTable(given, axes[1]), note],
      answer: likeliestOf(given, axes[1], reading.names),
    };
  }
  const isImage = (channels === 1 || channels === 3) && reading.showAs !== 'channels';
  if (isImage && !kind) {
    const isTable = sizes.length === 2 && height !== reading.picture?.height;
    const canvas = paint([height, width], (at, band) =>
      isTable ? heat(share(at, 0), band) : 255 * share(at, band % channels),
    );
    return {
      parts: [tile(isTable ? 'All values' : 'As an image', canvas), note],
      answer: isTable && reading.isOutput ? likeliestOf(given, width, reading.names) : '',
    };
  }
  const maps = Array.from({ length: Math.min(channels, MOST_MAPS) }, (_, channel) => {
    const title =
      (reading.names.length === channels && reading.names[channel]) || `Channel ${channel}`;
    return tile(
      title,
      paint([height, width], (at, band) => heat(share(at, channel), band)),
      'map',
    );
  });
  if (channels > MOST_MAPS) note.append(` These are the first ${MOST_MAPS} channels.`);
  return { parts: [...parts, box('maps', ...maps), note], answer };
}
