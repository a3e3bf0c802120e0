// Turns a photograph upright, as its EXIF data says.
import { tagAt, viewOf } from './bytes.js';

/** @typedef {import('../pixels.js').Rgba} Rgba */

const ORIENTATION_TAG = 0x112;

/** From 1, for upright, to 8. @param {Uint8Array} exif It is laid out as a TIFF file. */
function orientationOf(exif) {
  const view = viewOf(exif);
  const isLittle = tagAt(exif, 0, 2) === 'II';
  const table = exif.length < 8 ? exif.length : view.getUint32(4, isLittle);
  const count = table + 2 > exif.length ? 0 : view.getUint16(table, isLittle);
  const end = Math.min(table + 2 + count * 12, exif.length);
  for (let entry = table + 2; entry + 12 <= end; entry += 12) {
    if (view.getUint16(entry, isLittle) === ORIENTATION_TAG) {
      return view.getUint16(entry + 8, isLittle);
    }
  }
  return 1;
}

/**
 * @param {Rgba} image
 * @param {Uint8Array} exif
 * @returns {Rgba}
 */
export function turnedUpright(image, exif) {
  const orientation = orientationOf(exif);
  if (orientation < 2 || orientation > 8) return image;
  const isOnSide = orientation > 4;
  const flipsColumns = [2, 3, 7, 8].includes(orientation);
  const flipsRows = [3, 4, 6, 7].includes(orientation);
  const [width, height] = isOnSide ? [image.height, image.width] : [image.width, image.height];
  const from = viewOf(image.data);
  const to = new DataView(new ArrayBuffer(image.data.length));
  for (let y = 0; y < image.height; y++) {
    const row = flipsRows ? image.height - 1 - y : y;
    for (let x = 0; x < image.width; x++) {
      const column = flipsColumns ? image.width - 1 - x : x;
      const at = isOnSide ? column * width + row : row * width + column;
      to.setUint32(at * 4, from.getUint32((y * image.width + x) * 4));
    }
  }
  return { ...image, data: new Uint8Array(to.buffer), width, height };
}
