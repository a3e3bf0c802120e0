/** @typedef {import('./describe.js').LayerInfo} LayerInfo */
/** @typedef {{ms: number, note?: string}} LayerTime */

/** @param {LayerInfo} layer @returns {string[]} */
const namesInside = ({ layers = [] }) =>
  layers.flatMap((inner) => [inner.name, ...namesInside(inner)]);

/**
 * Gives each step's time to the first of the layers fused in it. A nested model gets its layers'.
 * @param {LayerInfo[]} layers
 * @param {{layers: string[], milliseconds: number}[]} steps
 * @returns {LayerTime[]}
 */
export function timesOf(layers, steps) {
  /** @type {Map<string, number>} */
  const positions = new Map();
  for (const [at, { name }] of layers.entries()) if (!positions.has(name)) positions.set(name, at);
  for (const [at, layer] of layers.entries()) {
    for (const name of namesInside(layer)) if (!positions.has(name)) positions.set(name, at);
  }

  /** @type {LayerTime[]} */
  const times = layers.map(({ name }, at) => ({
    ms: 0,
    note: positions.get(name) === at ? undefined : 'counted in its first call',
  }));
  for (const step of steps) {
    for (const [order, name] of step.layers.entries()) {
      const time = times[positions.get(name) ?? -1];
      if (time && order) time.note = `fused into ${step.layers[0]}`;
      else if (time) time.ms += step.milliseconds;
    }
  }
  return times;
}
