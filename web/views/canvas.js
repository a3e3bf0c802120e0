// Paints numbers as pictures, any of which enlarges.
import { byId, canvasOf, contextOf, element, hint } from '../dom.js';
import { formatValue } from '../format.js';
import { rangeOf } from './values.js';

const LARGEST_SIDE = 4096;
/** Dark to light, with lightness rising evenly. */
const RAMP = [
  [16, 12, 48],
  [81, 58, 190],
  [214, 92, 140],
  [250, 176, 84],
  [255, 250, 214],
];

/** @param {number} share From 0 to 1. @param {number} band Red, green or blue. */
export function heat(share, band) {
  const position = Math.max(0, Math.min(share || 0, 1)) * (RAMP.length - 1);
  const stop = Math.min(Math.floor(position), RAMP.length - 2);
  return RAMP[stop][band] + (position - stop) * (RAMP[stop + 1][band] - RAMP[stop][band]);
}

/**
 * Where each value lies from dark to light, and a note that says so.
 * @param {Float64Array} values @param {import('./tensor.js').Reading} reading
 */
export function scaleOf(values, { isProbability, isOutput }) {
  const [low, high] = rangeOf(values);
  // Stretching probabilities would make something of nothing.
  const isFixed = isProbability || (isOutput && low >= 0 && high <= 1);
  const range = `Values run from ${formatValue(low)} to ${formatValue(high)}`;
  return {
    share: (/** @type {number} */ value) => (isFixed ? value : (value - low) / (high - low)),
    note: hint(`${range}${isFixed ? ', shown on a scale of 0 to 1' : ''}.`),
  };
}

/**
 * @param {number[]} size Height and width, and how many pixels there are if the last row is short.
 * @param {(pixel: number, band: number) => number} levelAt
 */
export function paint([rows, columns, count = rows * columns], levelAt) {
  const [height, width] = [Math.min(rows, LARGEST_SIDE), Math.min(columns, LARGEST_SIDE)];
  const image = new ImageData(width, height);
  for (let at = 0; at < width * height; at++) {
    const pixel = Math.floor(at / width) * columns + (at % width);
    for (let band = 0; band < 3; band++) image.data[at * 4 + band] = levelAt(pixel, band);
    image.data[at * 4 + 3] = pixel < count ? 255 : 0;
  }
  return canvasOf(image);
}

/** @param {string} title @param {HTMLCanvasElement} canvas */
function enlarge(title, canvas) {
  const copy = canvasOf(contextOf(canvas).getImageData(0, 0, canvas.width, canvas.height));
  byId('zoom-title').textContent = title;
  byId('zoom-picture').replaceChildren(Object.assign(copy, { role: 'img', ariaLabel: title }));
  /** @type {HTMLDialogElement} */ (byId('zoom')).showModal();
}

/** @param {string} title @param {HTMLCanvasElement} canvas */
export function tile(title, canvas, className = 'picture') {
  // A strip of a few rows is stretched, or it could not be seen.
  const shape = Math.max(1 / 4, Math.min(canvas.width / canvas.height, 8));
  const onclick = () => enlarge(title, canvas);
  const made = element(
    'button',
    {
      type: 'button',
      className: `tile ${className}`,
      title,
      ariaLabel: `Enlarge: ${title}`,
      onclick,
    },
    canvas,
  );
  made.style.setProperty('--shape', String(shape));
  return made;
}
