// A picture's background and inversion, as fills. The preview, the model and the snippet share them.

/** @typedef {{background?: string, invert?: boolean}} Look */

/** The settings of a canvas for each fill. @param {Look} look */
export const washesOf = ({ background, invert }) => [
  ...(background ? [{ globalCompositeOperation: 'destination-over', fillStyle: background }] : []),
  ...(invert ? [{ globalCompositeOperation: 'difference', fillStyle: 'white' }] : []),
];

/** @param {CanvasRenderingContext2D | OffscreenCanvasRenderingContext2D} context @param {Look} look */
export function wash(context, look) {
  const { width, height } = context.canvas;
  for (const settings of washesOf(look))
    Object.assign(context, settings).fillRect(0, 0, width, height);
}
