// Gets RGBA bytes from whatever holds an image, and fits them to an aspect ratio.
import { KerasmError } from '../engine/errors.js';

/** @typedef {{data: Uint8Array | Uint8ClampedArray, width: number, height: number}} Pixels */
/** @typedef {Pixels | ImageData | CanvasImageSource | Blob} ImageSource */

/** @param {unknown} size */
export const isSize = (size) => Number.isInteger(size) && Number(size) >= 1;

/** @param {any} source */
function checkedPixels({ data, width, height }) {
  const isBytes = ArrayBuffer.isView(data) && /** @type {any} */ (data).BYTES_PER_ELEMENT === 1;
  if (isBytes && isSize(width) && isSize(height) && data.byteLength === width * height * 4) {
    return { data: new Uint8Array(data.buffer, data.byteOffset, data.byteLength), width, height };
  }
  throw new KerasmError(
    'bad-input',
    `Expected 4 bytes (RGBA) for each of ${width} x ${height} pixels, ` +
      `but found ${data?.length} values in ${data?.constructor?.name}.`,
  );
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

/**
 * @param {ImageSource} source
 * @returns {Promise<Pixels>}
 */
export async function readPixels(source) {
  const isObject = typeof source === 'object' && source !== null;
  if (isObject && 'data' in source) return checkedPixels(source);
  if (!isObject || typeof OffscreenCanvas === 'undefined') {
    throw new KerasmError(
      'bad-input',
      'Expected RGBA bytes as {data, width, height} or, in a browser, an image, canvas, video or Blob.',
    );
  }
  try {
    return checkedPixels(await decode(source));
  } catch (cause) {
    scratch = undefined; // An image from another origin taints it for good.
    const reason = /** @type {Error} */ (cause).message;
    throw new KerasmError('bad-input', `Cannot read the image: ${reason}`, { cause });
  }
}

/**
 * The middle `width` x `height` of the image, with zeros where that reaches past its edges.
 * @param {Pixels} image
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
 * Keras's crop_to_aspect_ratio and pad_to_aspect_ratio.
 * @param {Pixels} image
 * @param {number} width
 * @param {number} height
 * @param {'crop' | 'pad'} fit
 * @returns {Pixels}
 */
export function fitAspect(image, width, height, fit) {
  /** @type {(size: number, suited: number) => number} */
  const choose = (size, suited) =>
    fit === 'crop'
      ? Math.max(1, Math.min(size, Math.floor(suited)))
      : size + 2 * Math.max(0, Math.floor((Math.floor(suited) - size) / 2));
  const framedWidth = choose(image.width, (image.height * width) / height);
  const framedHeight = choose(image.height, (image.width * height) / width);
  checkBytes(framedWidth * framedHeight * 4);
  return reframe(image, framedWidth, framedHeight);
}

/** @param {number} bytes */
export function checkBytes(bytes) {
  if (bytes > 2 ** 30) {
    throw new KerasmError('limit', `An image may take 1 GiB, but this one takes ${bytes} bytes.`);
  }
}
