// Web apps run for days: memory stays flat, and misuse is safe.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { loadModel } from 'kerasm';
import { bytesOf, caseOf, jsonOf, pathOf, sequential } from '../formats/fixtures.js';
import { assertClose } from '../support/cases.js';
import { liveBytes, memoryBytes } from './instances.js';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');
const archive = bytesOf('small.k3/model.keras');
const [{ inputs, outputs }] = caseOf('small.k3').runs;

function measure() {
  collect();
  return { live: liveBytes(), wasm: memoryBytes(), heap: process.memoryUsage().heapUsed };
}

/** Runs `round` once to settle, and then ten times more, over which memory must not grow. */
async function assertFlat(round) {
  await round();
  const before = measure();
  for (let turn = 0; turn < 10; turn++) await round();
  const after = measure();
  assert.equal(after.live, before.live);
  assert(after.wasm <= before.wasm * 1.3, `wasm memory: ${before.wasm} to ${after.wasm}`);
  assert(after.heap < before.heap + 1e6, `the heap: ${before.heap} to ${after.heap}`);
}

test('1,000 loads and disposals', () =>
  assertFlat(async () => {
    for (let turn = 0; turn < 100; turn++) {
      const model = await loadModel(archive);
      assertClose(model.predict(inputs), outputs);
      model.dispose();
    }
  }));

test('1,000,000 predictions', async () => {
  const model = await loadModel(archive);
  await assertFlat(() => {
    for (let turn = 0; turn < 100000; turn++) model.predict(inputs);
  });
  assertClose(model.predict(inputs), outputs);
  model.dispose();
});

test('10,000 predictions at changing shapes', async () => {
  const layers = [
    ['Conv2D', { filters: 1, kernel_size: [1, 1] }],
    ['GlobalMaxPooling2D', {}],
  ];
  const weights = [Float32Array.of(2), Float32Array.of(1)];
  const model = await loadModel(sequential([null, null, 1], layers), { weights });
  await assertFlat(() => {
    for (let turn = 0; turn < 1000; turn++) {
      const shape = [1, 1 + (turn % 37), 1 + (turn % 41), 1];
      const data = new Float32Array(shape[1] * shape[2]).fill(turn, -1);
      assert.deepEqual([...model.predict({ data, shape }).data], [2 * turn + 1]);
    }
  });
  model.dispose();
});

test('use after dispose is an error, and a second dispose does nothing', async () => {
  const model = await loadModel(archive);
  model.predict(inputs);
  model.dispose();
  const other = await loadModel(archive); // which takes the freed memory
  model.dispose();
  for (const use of ['predict', 'getWeights', 'toJSON', 'resetStates', 'countParams']) {
    assert.throws(() => model[use](inputs), { name: 'KerasmError', code: 'disposed' }, use);
  }
  assertClose(other.predict(inputs), outputs);
  other.dispose();
});

test('a custom layer may predict, with another model or its own', async () => {
  const json = jsonOf('small.k3/model.json');
  json.config.layers.find((layer) => layer.name === 'first').config.activation = 'reentrant';
  const other = await loadModel(archive);
  const nested = [];
  let model;
  let isInside = false;
  const reentrant = ({ data }) => {
    if (model && !isInside) {
      isInside = true;
      nested.push(other.predict(inputs), model.predict(inputs));
      model.predict([[9, 9, 9]]);
    }
    return data.map(Math.tanh);
  };
  const options = { weights: pathOf('small.k3/model.weights.h5'), customObjects: { reentrant } };
  model = await loadModel(json, options);
  assertClose([model.predict(inputs), ...nested], [outputs, outputs, outputs]);
  model.dispose();
  other.dispose();
});
