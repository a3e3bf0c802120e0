// Gets RGBA bytes from whatever holds an image, and fits them to an aspect ratio.
import { KerasmError } from '../engine/errors.js';
import { checkBytes, isSize } from './checks.js';
import { isFileSource, kindOf, readBytes } from './files/bytes.js';
import { decodePicture } from './files/picture.js';

/**
 * Grey, RGB or RGBA bytes, row by row.
 * @typedef {{data: Uint8Array | Uint8ClampedArray, width: number, height: number}} Pixels
 */
/** @typedef {Pixels | ImageData | CanvasImageSource | import('./files/bytes.js').FileSource} ImageSource */

/**
 * `grey` has the weights that make one channel of a pixel's four bytes, if not the usual ones.
 * @typedef {{data: Uint8Array, width: number, height: number, grey?: number[]}} Rgba
 */

/**
 * @param {Uint8Array} bytes
 * @param {number} channels 1 or 3.
 */
function toRgba(bytes, channels) {
  const size = (bytes.length / channels) * 4;
  checkBytes(size);
  const data = new Uint8Array(size).fill(255);
  const step = channels === 1 ? 0 : 1;
  for (let from = 0, to = 0; to < size; from += channels, to += 4) {
    data[to] = bytes[from];
    data[to + 1] = bytes[from + step];
    data[to + 2] = bytes[from + 2 * step];
  }
  return data;
}

/**
 * @param {any} source
 * @returns {Rgba}
 */
function checkedPixels({ data, width, height }) {
  const isBytes = ArrayBuffer.isView(data) && /** @type {any} */ (data).BYTES_PER_ELEMENT === 1;
  const channels = data?.length / (width * height);
  if (!isBytes || !isSize(width) || !isSize(height) || ![1, 3, 4].includes(channels)) {
    throw new KerasmError(
      'bad-input',
      `Expected 1 (grey), 3 (RGB) or 4 bytes (RGBA) for each of ${width} x ${height} pixels, ` +
        `but found ${data?.length} values in ${data?.constructor?.name}.`,
    );
  }
  const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  const grey = channels === 1 ? [1, 0, 0, 0] : undefined;
  return { data: channels === 4 ? bytes : toRgba(bytes, channels), width, height, grey };
}

/** @type {OffscreenCanvasRenderingContext2D | null | undefined} Kept, for one frame after another. */
let scratch;

/** Draws at the source's own size, since a canvas does not resize as Keras does. @param {any} source */
function draw(source) {
  const width = source.naturalWidth ?? source.videoWidth ?? source.displayWidth ?? source.width;
  const height =
    source.naturalHeight ?? source.videoHeight ?? source.displayHeight ?? source.height;
  if (!isSize(width) || !isSize(height)) throw new Error('it has no pixels, or has not loaded yet');
  if (scratch?.canvas.width !== width || scratch?.canvas.height !== height) {
    scratch = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  }
  if (!scratch) throw new Error('it is too large for a canvas');
  scratch.clearRect(0, 0, width, height);
  scratch.drawImage(source, 0, 0, width, height);
  return scratch.getImageData(0, 0, width, height);
}

/** @param {any} source */
async function decode(source) {
  if (source.complete === false) await source.decode();
  if (!(source instanceof Blob)) return draw(source);
  // Keras reads the stored values, and applies no colour profile.
  const bitmap = await createImageBitmap(source, { colorSpaceConversion: 'none' });
  try {
    return draw(bitmap);
  } finally {
    bitmap.close();
  }
}

/** @param {unknown} source */
async function readInBrowser(source) {
  try {
    return checkedPixels(await decode(source));
  } catch (cause) {
    scratch = undefined; // An image from another origin taints it for good.
    const reason = /** @type {Error} */ (cause).message;
    throw new KerasmError('bad-input', `Cannot read the image: ${reason}`, { cause });
  }
}

/**
 * @param {any} source
 * @param {Parameters<typeof decodePicture>[2]} settings
 * @returns {Promise<Rgba>}
 */
export async function readPixels(source, settings) {
  const hasCanvas = typeof OffscreenCanvas !== 'undefined';
  const isObject = typeof source === 'object' && source !== null;
  if (isObject && 'data' in source) return checkedPixels(source);
  const isForBrowser = hasCanvas && source instanceof Blob && settings.upright === undefined;
  if (isFileSource(source) && !isForBrowser) {
    const bytes = await readBytes(source);
    const kind = kindOf(bytes);
    if (kind === 'JPEG' || kind === 'PNG') return decodePicture(bytes, kind, settings);
    if (hasCanvas) return readInBrowser(new Blob([bytes]));
    throw new KerasmError(
      'bad-input',
      'This is not a JPEG or PNG file. Give raw pixels as {data, width, height}.',
    );
  }
  if (isObject && hasCanvas) return readInBrowser(source);
  throw new KerasmError(
    'bad-input',
    'Expected a JPEG or PNG file, bytes as {data, width, height} or, in a browser, an image, canvas or video.',
  );
}

/**
 * The middle `width` x `height` of the image, with zeros where that reaches past its edges.
 * @param {Rgba} image
 * @param {number} width
 * @param {number} height
 */
function reframe(image, width, height) {
  if (width === image.width && height === image.height) return image;
  const data = new Uint8Array(width * height * 4);
  const left = Math.trunc((image.width - width) / 2);
  const top = Math.trunc((image.height - height) / 2);
  const length = Math.min(width, image.width) * 4;
  for (let y = 0; y < Math.min(height, image.height); y++) {
    const from = ((y + Math.max(top, 0)) * image.width + Math.max(left, 0)) * 4;
    const to = ((y + Math.max(-top, 0)) * width + Math.max(-left, 0)) * 4;
    data.set(image.data.subarray(from, from + length), to);
  }
  return { data, width, height };
}

/**
 * The width and height that Keras's crop_to_aspect_ratio and pad_to_aspect_ratio give.
 * @param {{width: number, height: number}} image
 * @param {number} width
 * @param {number} height
 * @param {'crop' | 'pad'} fit
 */
export function framedSize(image, width, height, fit) {
  /** @type {(size: number, suited: number) => number} */
  const choose = (size, suited) =>
    fit === 'crop'
      ? Math.max(1, Math.min(size, Math.floor(suited)))
      : size + 2 * Math.max(0, Math.floor((Math.floor(suited) - size) / 2));
  const framedWidth = choose(image.width, (image.height * width) / height);
  const framedHeight = choose(image.height, (image.width * height) / width);
  checkBytes(framedWidth * framedHeight * 4);
  return [framedWidth, framedHeight];
}

/**
 * @param {Rgba} image
 * @param {number} width
 * @param {number} height
 * @param {'crop' | 'pad'} fit
 * @returns {Rgba}
 */
export function fitAspect(image, width, height, fit) {
  const [framedWidth, framedHeight] = framedSize(image, width, height, fit);
  return reframe(image, framedWidth, framedHeight);
}
