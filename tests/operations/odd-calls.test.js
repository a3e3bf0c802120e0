import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { modelOf, oddCalls } from './odd-calls.js';

function feed({ shape, dtype }) {
  const sizes = [2, ...shape.map((size) => size ?? 3)];
  const length = sizes.reduce((product, size) => product * size);
  const data = Array.from({ length }, (_, at) => (dtype === 'string' ? 'a' : at % 2));
  return { data: dtype === 'string' ? data : Float32Array.from(data), shape: sizes };
}

const inputCodes = [
  'bad-config',
  'bad-graph',
  'bad-input',
  'unsupported',
  'limit',
  'out-of-memory',
];

test('an odd call is refused, or gives the shape and dtype that loading promised', async () => {
  const faults = [];
  let ran = 0;
  for (const call of oddCalls(Number(process.env.SEED ?? 1), Number(process.env.CALLS ?? 12))) {
    let model;
    try {
      model = await loadModel(modelOf(call), { weights: [], maxMemory: 2 ** 24 });
      const { shape, dtype } = model.predict(call.inputs.map(feed))[2];
      const promised = model.outputs[2];
      ran++;
      assert.equal(dtype, promised.dtype);
      // Squeezing with no axis is the one call whose rank depends on the sizes.
      if (call.name.endsWith('squeeze')) continue;
      assert.deepEqual(
        shape,
        promised.shape.map((size, axis) => size ?? shape[axis]),
      );
    } catch (error) {
      if (!inputCodes.includes(error.code))
        faults.push(`${JSON.stringify(call)}: ${error.message}`);
    } finally {
      model?.dispose();
    }
  }
  assert.deepEqual(faults, []);
  assert(ran > 500, `only ${ran} calls ran`);
});
