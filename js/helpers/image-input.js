import { KerasmError } from '../engine/errors.js';

/** @param {number | null} size */
const isChannels = (size) => size === 1 || size === 3 || size === 4;

/**
 * The options of `imageToTensor` that a model's input settles.
 * @param {{name: string, shape: readonly (number | null)[]}} input
 * @returns {import('./image.js').ImageOptions}
 */
export function optionsForInput({ name, shape }) {
  const sizes = shape.length === 3 ? [...shape.slice(1), 1] : shape.slice(1);
  const isFirst = !isChannels(sizes[2]) && isChannels(sizes[0]);
  const [height, width, channels] = isFirst ? [sizes[1], sizes[2], sizes[0]] : sizes;
  if (sizes.length !== 3 || !isChannels(channels ?? 3)) {
    throw new KerasmError(
      'bad-input',
      `The input ${JSON.stringify(name)} is ${JSON.stringify(shape)}, which is not the shape of pictures.`,
    );
  }
  return {
    width: width ?? undefined,
    height: height ?? undefined,
    channels: /** @type {1 | 3 | 4} */ (channels ?? 3),
    dataFormat: isFirst ? 'channels_first' : 'channels_last',
  };
}
