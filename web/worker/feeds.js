// Makes tensors of what the page's editors give.
import { imageToTensor } from 'kerasm/image';
import { wash, washesOf } from '../inputs/washes.js';

/** @typedef {import('../inputs/editor.js').Feed} Feed */

/** @param {Feed['recipe'] & {kind: 'picture'}} recipe @param {any} picture */
function washed(recipe, picture) {
  if (!washesOf(recipe).length) return picture;
  const canvas = new OffscreenCanvas(picture.width, picture.height);
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.drawImage(picture, 0, 0);
  wash(context, recipe);
  return canvas;
}

/** @param {Feed} feed */
export async function toTensor({ recipe, value }) {
  if (recipe.kind !== 'picture') return value;
  const { data } = await imageToTensor(washed(recipe, value), recipe.options);
  return { data, shape: recipe.shape };
}

/** The first picture, resized and framed as the model saw it. @param {Feed[]} feeds */
export async function pictureSeen(feeds) {
  for (const { recipe, value } of feeds) {
    if (recipe.kind !== 'picture') continue;
    const { width, height, fit } = recipe.options;
    const { data } = await imageToTensor(washed(recipe, value), {
      width,
      height,
      fit,
      channels: 4,
    });
    return new ImageData(Uint8ClampedArray.from(data), Number(width));
  }
  return undefined;
}

/** @param {any} value A tensor or nested lists. @returns {number[]} */
export const shapeOf = (value) =>
  value?.shape ?? (Array.isArray(value) ? [value.length, ...shapeOf(value[0])] : []);
