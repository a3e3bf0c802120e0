// Which inputs may be pictures or sounds, to judge by their shapes.
import { optionsForInput } from '../../js/helpers/image-input.js';

/** @typedef {import('./editor.js').Spec} Spec */

const ANY_SIDE = 224;
const SMALLEST_SIDE = 8;
const MNIST_SIDE = 28;
const SHORTEST_SOUND = 1000;

/** @param {Spec} spec @returns {import('./editor.js').Picture | undefined} */
export function asPicture({ name, shape: [batch, ...sizes], dtype }) {
  if ((batch ?? 1) !== 1 || dtype === 'string') return undefined;
  // Flat and two-axis inputs are seldom images, but for MNIST's.
  if (['784', '28,28'].includes(String(sizes))) {
    const shape = [1, ...sizes.map(Number)];
    return {
      width: MNIST_SIDE,
      height: MNIST_SIDE,
      channels: 1,
      dataFormat: 'channels_last',
      shape,
    };
  }
  if (sizes.length !== 3) return undefined;
  try {
    const options = optionsForInput({ name, shape: [1, ...sizes] });
    const {
      width = ANY_SIDE,
      height = ANY_SIDE,
      channels = 3,
      dataFormat = 'channels_last',
    } = options;
    const shape =
      dataFormat === 'channels_first' ? [1, channels, height, width] : [1, height, width, channels];
    return Math.min(width, height) < SMALLEST_SIDE
      ? undefined
      : { width, height, channels, dataFormat, shape };
  } catch {
    return undefined;
  }
}

/** The axis that could hold a sound's samples, or -1. @param {Spec} spec */
export function soundAxis({ shape, dtype }) {
  const axis = Math.min(shape.length - 1, 1);
  const isWave = shape.every((size, at) =>
    at === axis ? (size ?? SHORTEST_SOUND) >= SHORTEST_SOUND : (at ? size : (size ?? 1)) === 1,
  );
  return isWave && dtype === 'float32' ? axis : -1;
}
