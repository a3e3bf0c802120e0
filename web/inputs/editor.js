// What every way of filling an input has in common.

/** @typedef {{name: string, shape: (number | null)[], dtype: string}} Spec */
/**
 * @typedef {object} Picture An input seen as one image.
 * @property {number} width
 * @property {number} height
 * @property {1 | 3 | 4} channels
 * @property {'channels_last' | 'channels_first'} dataFormat
 * @property {number[]} shape
 */

/**
 * How an input was prepared, which the snippet repeats.
 * @typedef {{kind: 'picture', shape: number[], options: import('kerasm/image').ImageOptions, background?: string, invert?: boolean, source: 'file' | 'camera' | 'pad'}
 *   | {kind: 'sound', shape: number[], options: import('kerasm/audio').AudioOptions}
 *   | {kind: 'values'}} Recipe
 */

/**
 * A picture is converted in the worker. Other values are ready for `predict`.
 * @typedef {{recipe: Recipe, value: any}} Feed
 */

/**
 * @typedef {object} Editor
 * @property {HTMLElement} element
 * @property {() => Feed | Promise<Feed>} read
 * @property {(file: File) => void} [take]
 * @property {() => void} [stop] Lets go of the camera or the microphone.
 */

/** What `read` throws while there is nothing to predict from. */
export class Prompt extends Error {}
