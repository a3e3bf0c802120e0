// Shows the first row of a tensor as bars, a picture, maps of its channels, or words.
import { topK } from 'kerasm/top-k';
import { bar, box, contextOf, element, hint } from '../dom.js';
import { formatCount, formatShape, formatValue } from '../format.js';

/** @typedef {import('../worker/model.js').Shown} Shown */

const MOST_BARS = 16;
const TOP_BARS = 10;
const MOST_MAPS = 64;
const MOST_WORDS = 200;
const LARGEST_SIDE = 4096;
/** Dark to light, with lightness rising evenly. */
const RAMP = [
  [16, 12, 48],
  [81, 58, 190],
  [214, 92, 140],
  [250, 176, 84],
  [255, 250, 214],
];

/** The least and greatest finite values. @param {Float64Array} values */
function rangeOf(values) {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : [0, 0];
}

/** @param {number} share From 0 to 1. @param {number} band Red, green or blue. */
function heat(share, band) {
  const position = Math.max(0, Math.min(share || 0, 1)) * (RAMP.length - 1);
  const stop = Math.min(Math.floor(position), RAMP.length - 2);
  return RAMP[stop][band] + (position - stop) * (RAMP[stop + 1][band] - RAMP[stop][band]);
}

/**
 * @param {string} ariaLabel
 * @param {number[]} size Height and width, and how many pixels there are if the last row is short.
 * @param {(pixel: number, band: number) => number} levelAt
 */
function paint(ariaLabel, [rows, columns, count = rows * columns], levelAt) {
  const [height, width] = [Math.min(rows, LARGEST_SIDE), Math.min(columns, LARGEST_SIDE)];
  const image = new ImageData(width, height);
  for (let at = 0; at < width * height; at++) {
    const pixel = Math.floor(at / width) * columns + (at % width);
    for (let band = 0; band < 3; band++) image.data[at * 4 + band] = levelAt(pixel, band);
    image.data[at * 4 + 3] = pixel < count ? 255 : 0;
  }
  const canvas = element('canvas', { width, height, role: 'img', ariaLabel, title: ariaLabel });
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

/** @param {HTMLCanvasElement} canvas */
const large = (canvas) => Object.assign(canvas, { className: 'picture' });

/** @param {Float64Array} values @param {number[]} range */
function bars(values, [low, high]) {
  const [top] = topK({ data: Float32Array.from(values), shape: [1, values.length] }, TOP_BARS);
  const indices = values.length > MOST_BARS ? top.map(({ index }) => index) : [...values.keys()];
  const sum = values.reduce((total, value) => total + value, 0);
  const isProbability = values.length > 1 && low >= 0 && Math.abs(sum - 1) < 1e-3;
  const scale = low >= 0 && high <= 1 ? 1 : Math.max(-low, high);
  const rows = indices.map((index) =>
    element(
      'li',
      { className: index === top[0].index ? 'best' : '' },
      element('span', {}, String(index)),
      bar(values[index] / scale),
      element(
        'span',
        {},
        isProbability ? `${(values[index] * 100).toFixed(1)}%` : formatValue(values[index]),
      ),
    ),
  );
  return element('ol', { className: 'bars' }, ...rows);
}

/** @param {Float64Array} values @param {number[]} sizes @param {boolean} channelsFirst */
function viewsOf(values, sizes, channelsFirst) {
  const [low, high] = rangeOf(values);
  const share = (/** @type {number} */ at) => (values[at] - low) / (high - low);
  const heatMap = (/** @type {number[]} */ size) =>
    large(paint('All values', size, (at, band) => heat(share(at), band)));
  const range = hint(`Values run from ${formatValue(low)} to ${formatValue(high)}.`);

  if (sizes.filter((size) => size > 1).length < 2) {
    if (values.length <= MOST_BARS) return [bars(values, [low, high])];
    const columns = Math.min(values.length, Math.max(32, Math.ceil(Math.sqrt(values.length) * 2)));
    const largest = hint(`The ${TOP_BARS} largest of ${formatCount(values.length)}:`);
    return [
      heatMap([Math.ceil(values.length / columns), columns, values.length]),
      largest,
      bars(values, [low, high]),
    ];
  }
  if (sizes.length === 2) return [heatMap(sizes), range];

  // Any further axes, such as depth or time, are stacked down the picture.
  const channels = channelsFirst ? sizes[0] : sizes[sizes.length - 1];
  const width = sizes[sizes.length - (channelsFirst ? 1 : 2)];
  const pixels = values.length / channels;
  const size = [pixels / width, width];
  /** @type {(pixel: number, channel: number) => number} */
  const shareAt = (pixel, channel) =>
    share(channelsFirst ? channel * pixels + pixel : pixel * channels + channel);
  if (channels === 1 || channels === 3) {
    return [
      large(paint('As an image', size, (at, band) => 255 * shareAt(at, band % channels))),
      range,
    ];
  }
  const maps = Array.from({ length: Math.min(channels, MOST_MAPS) }, (_, channel) =>
    paint(`Channel ${channel}`, size, (at, band) => heat(shareAt(at, channel), band)),
  );
  if (channels > MOST_MAPS) range.append(` These are the first ${MOST_MAPS} channels.`);
  return [box('maps', ...maps), range];
}

/** @param {Shown} tensor @param {boolean} channelsFirst */
export function tensorView({ name, data, shape }, channelsFirst) {
  const hasBatch = shape.length > 1;
  const row = data.slice(0, hasBatch ? data.length / shape[0] : data.length);
  const caption = `${name} ${formatShape(shape)}${hasBatch && shape[0] > 1 ? ', first row' : ''}`;
  const figure = element('figure', {}, element('figcaption', {}, caption));
  if (!row.length) {
    figure.append(hint('It is empty.'));
  } else if (Array.isArray(row)) {
    figure.append(box('words', row.slice(0, MOST_WORDS).join(' · ')));
  } else {
    const values = Float64Array.from(/** @type {Float32Array} */ (row), Number);
    figure.append(box('stack', ...viewsOf(values, shape.slice(hasBatch ? 1 : 0), channelsFirst)));
  }
  return figure;
}
