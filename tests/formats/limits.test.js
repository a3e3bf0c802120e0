// The limits of docs/limits.md. `make limits` measures what each refusal costs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { assertLoads, assertRefused, pathOf, sequential } from './fixtures.js';
import { PAST_LIMITS } from './past-limits.js';

for (const { name, make, code, message, options } of PAST_LIMITS) {
  test(name, async (t) => {
    await assertRefused(loadModel(make(t), options), code, message);
    await assertLoads(pathOf('small.k3/model.keras'));
  });
}

test('maxMemory holds for loading', async () => {
  const path = pathOf('small.k3/model.keras');
  await assertRefused(loadModel(path, { maxMemory: 5000 }), 'out-of-memory', /maxMemory/);
  await assertRefused(loadModel(path, { maxMemory: -1 }), 'bad-argument', /maxMemory/);
  await assertLoads(path, { maxMemory: 1e6 });
  await assertLoads(path, { maxMemory: Infinity });
});

test('maxMemory holds for predicting, and the model stays usable', async () => {
  const json = sequential([null, null, 1], [['UpSampling2D', { size: [50, 50] }]]);
  const model = await loadModel(json, { maxMemory: 1e6 });
  const square = (side) => ({
    data: new Float32Array(side * side).fill(3),
    shape: [1, side, side, 1],
  });
  assert.throws(() => model.predict(square(40)), { code: 'out-of-memory', message: /maxMemory/ });
  assert.deepEqual(model.predict(square(1)).data, square(50).data);
  model.dispose();
});
