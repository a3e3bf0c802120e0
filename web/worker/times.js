// From the profile of a model's steps to the times of its layers.

/** @typedef {import('./describe.js').LayerInfo} LayerInfo */
/** @typedef {{ms: number, note?: string}} LayerTime `note` says why `ms` is 0, if it is. */
/** @typedef {{paths: string[][], milliseconds: number}} Step */

/** @param {number[]} values */
const median = (values) => values.toSorted((a, b) => a - b)[(values.length - 1) >> 1];

/** Each step with its median time, which one disturbed round does not move. @param {Step[][]} rounds */
export const medianSteps = (rounds) =>
  rounds[0].map(({ paths }, at) => ({
    paths,
    milliseconds: median(rounds.map((steps) => steps[at]?.milliseconds ?? 0)),
  }));

/** A graph's steps, by the calls that their nodes are part of. @param {Step[]} steps @param {Map<string, string>} names */
export const renamedSteps = (steps, names) =>
  steps.map(({ paths, milliseconds }) => ({
    paths: paths.flatMap(([name]) => names.get(name) ?? []).map((name) => [name]),
    milliseconds,
  }));

/**
 * Gives each step's time to the first of the layers fused in it. A nested model gets its layers'.
 * @param {LayerInfo[]} layers
 * @param {string[]} around The names of the nested models that lead to them.
 * @param {Step[]} steps
 * @returns {LayerTime[]}
 */
export function timesOf(layers, around, steps) {
  /** @type {Map<string, LayerTime>} */
  const byName = new Map();
  const times = layers.map(({ name }) => {
    if (byName.has(name)) return { ms: 0, note: 'counted in its first call' };
    /** @type {LayerTime} */
    const time = { ms: 0 };
    byName.set(name, time);
    return time;
  });
  for (const { paths, milliseconds } of steps) {
    for (const [order, path] of paths.entries()) {
      const time =
        around.every((name, depth) => name === path[depth]) && byName.get(path[around.length]);
      if (!time) continue;
      if (!order) time.ms += milliseconds;
      time.note = order ? `fused into ${paths[0].at(-1)}` : 'too brief';
    }
  }
  return times;
}
