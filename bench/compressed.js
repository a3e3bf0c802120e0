// A large Dense in each encoding of its kernel: milliseconds for one row, and for many.
import { createBuilder } from '../js/graph.js';
import { ENCODINGS } from './encodings.js';
import { median, short } from './figures.js';

const WIDTH = 4096;
const ROUNDS = 7;
/** The calls in a round, by the count of rows. */
const CALLS = { 1: 10, 64: 1 };

/** @param {object} [options] */
async function dense(options) {
  const g = await createBuilder({ seed: 1 });
  const inputs = g.input({ shape: [WIDTH] });
  const outputs = g.layer('Dense', { units: WIDTH, ...options })(inputs);
  const model = g.model({ inputs, outputs });
  g.dispose();
  return model;
}

const entrants = [];
for (const [name, make] of Object.entries(ENCODINGS)) {
  entrants.push({ name, model: await make(dense) });
}

for (const [rows, calls] of Object.entries(CALLS)) {
  const x = Float32Array.from({ length: Number(rows) * WIDTH }, (_, at) => Math.sin(at * at));
  /** @type {number[][]} */
  const times = entrants.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [at, { model }] of entrants.entries()) {
      const began = performance.now();
      for (let call = 0; call < calls; call++) model.predict(x);
      times[at].push((performance.now() - began) / calls);
    }
  }
  const figures = entrants.map(({ name }, at) => `${name} ${short(median(times[at]))}`);
  console.log(`${rows} × ${WIDTH}, in ms: ${figures.join(', ')}`);
}
