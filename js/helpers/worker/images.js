// The sources that `imageToTensor` takes, in forms that reach a worker with no work on the pixels.
import { KerasmError } from '../../engine/errors.js';

/** Those that can be moved to a worker, and must be closed. @param {any} source */
export const isFrame = (source) =>
  ['ImageBitmap', 'VideoFrame'].includes(source?.[Symbol.toStringTag]);

/** What stays with the page: a video, an image or a canvas. @param {any} source */
export const isElement = (source) =>
  /Element$|^OffscreenCanvas$/.test(source?.[Symbol.toStringTag]);

/**
 * What the element shows now. A `VideoFrame` only refers to those pixels, where a bitmap copies them.
 * @param {any} element
 */
export function frameOf(element) {
  /** @param {any} cause @returns {never} */
  const fail = (cause) => {
    throw new KerasmError('bad-input', `Cannot read the image: ${cause.message}`, { cause });
  };
  if (typeof VideoFrame === 'undefined') return createImageBitmap(element).catch(fail);
  try {
    return new VideoFrame(element, { timestamp: 0 });
  } catch (cause) {
    return fail(cause);
  }
}
