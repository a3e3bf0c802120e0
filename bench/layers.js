// Usage: node bench/layers.js [PATTERN]
// Finds speed cliffs: each layer's time over what its work should cost. That cost is its arithmetic
// at the rate of a large Dense, plus its bytes at the rate of a ReLU, both measured in this run.
import { createBuilder } from '../js/dist/graph.js';
import LAYERS, { layer } from './layer-list.js';

const MOST = 4;
const RUNS = 3;
const g = await createBuilder();

const WAVES = new Float32Array(2 ** 22);
for (let at = 0; at < WAVES.length; at++) WAVES[at] = 3 * Math.sin(at);

/** The fastest of a few runs. @param {import('./layer-list.js').Entry} entry */
function measure([shape, build]) {
  const x = g.input({ shape: shape.slice(1) });
  const model = g.model({ inputs: x, outputs: build(g, x) });
  const data = WAVES.subarray(
    0,
    shape.reduce((a, b) => a * b),
  );
  const { length: outputs } = /** @type {any} */ (model.predict({ data, shape })).data;
  const runs = Array.from({ length: RUNS }, () => model.profile({ data, shape }));
  const steps = runs[0].map(({ kernel }, at) => ({
    kernel,
    ms: Math.min(...runs.map((run) => run[at].milliseconds)),
  }));
  model.dispose();
  const ms = steps.reduce((sum, step) => sum + step.ms, 0);
  return { ms, steps, values: data.length + outputs, outputs };
}

/** @type {(name: string, ms: number, ratio: number, note: string) => void} */
function report(name, ms, ratio, note) {
  const figures = `${ms.toFixed(2)} ms`.padStart(10) + `${ratio.toFixed(1)}x`.padStart(8);
  console.log(name.padEnd(26), figures, ' ', note);
}

const chosen = new RegExp(process.argv[2] ?? '');
const relu = measure([[1, 256, 256, 64], layer('ReLU')]);
const dense = measure([[256, 512], layer('Dense', { units: 512 })]);
const cliffs = [];
for (const [name, entry] of Object.entries(LAYERS)) {
  if (!chosen.test(name)) continue;
  const { ms, steps, values, outputs } = measure(entry);
  const products = outputs * (entry[2] ?? 0);
  const cost = (values * relu.ms) / relu.values + (products * dense.ms) / (dense.outputs * 512);
  const slow = steps.filter((step) => step.ms > ms / 10);
  report(
    name,
    ms,
    ms / cost,
    slow.map((step) => `${step.kernel} ${step.ms.toFixed(1)}`).join(', '),
  );
  if (ms / cost > MOST) cliffs.push(name);
}

// Sorting is held to JavaScript's own.
for (const length of [8, 100, 10_000, 1_000_000]) {
  const name = `sort_${length}`;
  if (!chosen.test(name)) continue;
  const { ms } = measure([[1_000_000 / length, length], (g, x) => g.op('sort', x)]);
  const data = WAVES.slice(0, 1_000_000);
  const start = performance.now();
  for (let at = 0; at < data.length; at += length) data.subarray(at, at + length).sort();
  const theirs = performance.now() - start;
  report(name, ms, ms / theirs, "of Float32Array's sort");
  if (ms > theirs) cliffs.push(name);
}
g.dispose();
console.log(`${cliffs.length} take too long: ${cliffs.join(' ')}`);
process.exitCode = cliffs.length ? 1 : 0;
