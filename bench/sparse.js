// Dense on sparse input: time and activation memory against the entries and the width.
import { createBuilder } from '../js/graph.js';
import { median, short } from './figures.js';
import { liveBytes } from './wasm-memory.js';

const UNITS = 64;

/** @param {() => unknown} work */
function microseconds(work) {
  const rounds = Array.from({ length: 7 }, () => {
    const began = performance.now();
    let calls = 0;
    for (; performance.now() - began < 100; calls++) work();
    return (1000 * (performance.now() - began)) / calls;
  });
  return short(median(rounds));
}

for (const width of [10_000, 1_000_000]) {
  const builder = await createBuilder();
  const features = builder.input({ shape: [width] });
  const outputs = builder.layer('Dense', { units: UNITS })(features);
  const model = builder.model({ inputs: features, outputs });
  const shape = [1, width];
  for (const entries of [100, 1000, width]) {
    const values = new Float32Array(entries).fill(1);
    const indices = Int32Array.from(
      { length: 2 * entries },
      (_, at) => (at % 2) * (at >> 1) * (width / entries),
    );
    const input = entries === width ? { data: values, shape } : { indices, values, shape };
    const before = liveBytes();
    const time = microseconds(() => model.predict(input));
    const given = entries === width ? 'dense' : `${entries} entries`;
    console.log(`${width} features, ${given}: ${time} µs, a plan of ${liveBytes() - before} bytes`);
  }
  model.dispose();
  builder.dispose();
}
