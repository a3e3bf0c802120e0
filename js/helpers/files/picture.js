// A JPEG or PNG file as the pixels that keras.utils.load_img gives.
import { turnedUpright } from './orientation.js';

/** @typedef {import('../pixels.js').Rgba} Rgba */

/**
 * With `isDeepGrey` the picture is 16-bit grey, and each pixel's alpha is its low byte.
 * @typedef {(bytes: Uint8Array) => Promise<Rgba & {exif?: Uint8Array, isDeepGrey?: boolean}>} Decoder
 */

const DECODERS = { JPEG: () => import('./jpeg.js'), PNG: () => import('./png.js') };

/** Into the red, with Pillow's weights and rounding. @param {Uint8Array} data */
function roundToGrey(data) {
  for (let at = 0; at < data.length; at += 4) {
    data[at] = (data[at] * 19595 + data[at + 1] * 38470 + data[at + 2] * 7471 + 0x8000) >> 16;
  }
}

/** Pillow makes colour of 16-bit grey by clipping it, not by scaling. @param {Uint8Array} data */
function clipDeepGrey(data) {
  for (let at = 0; at < data.length; at += 4) {
    data.fill(data[at] ? 255 : data[at + 3], at, at + 3);
    data[at + 3] = 255;
  }
}

/**
 * @param {Uint8Array} bytes
 * @param {keyof typeof DECODERS} kind
 * @param {{channels: number, upright?: boolean}} settings
 * @returns {Promise<Rgba>}
 */
export async function decodePicture(bytes, kind, { channels, upright }) {
  const { exif, isDeepGrey, ...image } = await (await DECODERS[kind]()).decode(bytes);
  if (channels === 1) image.grey = isDeepGrey ? [256, 0, 0, 1] : [1, 0, 0, 0];
  if (channels === 1 && !isDeepGrey) roundToGrey(image.data);
  if (channels > 1 && isDeepGrey) clipDeepGrey(image.data);
  return upright && exif ? turnedUpright(image, exif) : image;
}
