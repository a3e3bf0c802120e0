// Where the host refuses an allocation, the error is ours and the model stays usable.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { imageToTensor } from 'kerasm/image';
import { sequential } from '../formats/fixtures.js';

const loadDense = (units, options) =>
  loadModel(sequential([1], [['Dense', { units, use_bias: false }]]), {
    weights: [new Float32Array(units).fill(2)],
    ...options,
  });
const SPARSE = { indices: [0, 0], values: [3], shape: [1, 1] };
const refusal = (message) => ({ name: 'KerasmError', code: 'out-of-memory', message });
const refuse = () => {
  throw new RangeError('Array buffer allocation failed');
};

test('an output that no array can hold', async () => {
  const model = await loadDense(500_000);
  assert.throws(() => model.predict(new Float32Array(1e7)), refusal(/output.*\[10000000,500000\]/));
  assert.equal(model.predict([[3]]).data[499_999], 6);
});

for (const [name, object, method, use, message] of [
  ['an output', Float32Array.prototype, 'slice', (m) => m.predict([[3]]), /output.*\[1,4\]/],
  ['a weight', Float32Array.prototype, 'slice', (m) => m.getWeights(), /weight.*\[1,4\]/],
  ['an input', Float32Array, 'from', (m) => m.predict(SPARSE), /the input "/],
  ['new weights', Float32Array, 'from', (m) => m.setWeights([[[1, 2, 3, 4]]]), /4 values/],
]) {
  test(`the copy of ${name}`, async (t) => {
    const model = await loadDense(4);
    t.mock.method(object, method, refuse);
    assert.throws(() => use(model), refusal(message));
    t.mock.restoreAll();
    assert.deepEqual([...model.predict([[3]]).data], [6, 6, 6, 6]);
  });
}

test('the copy of an image', async (t) => {
  const image = { data: new Uint8Array(16), width: 2, height: 2 };
  t.mock.method(Float32Array.prototype, 'map', refuse);
  await assert.rejects(imageToTensor(image, { dataFormat: 'channels_first' }), refusal(/image/));
});

for (const method of ['Memory', 'instantiate']) {
  test(`WebAssembly.${method} for another model`, async (t) => {
    t.mock.method(WebAssembly, method, new Proxy(Object, { apply: refuse, construct: refuse }));
    await assert.rejects(loadDense(2e6), refusal(/another model/));
  });
}
