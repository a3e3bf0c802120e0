// Layers models as the converter, TensorFlow.js itself, and people who patch the JSON write them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { assertClose } from '../support/cases.js';
import { assertLoads, assertRefused, jsonOf, pathOf, sequential } from './fixtures.js';

/** Loads `modelTopology` with a manifest of `weights`, which maps each name to a tensor. */
function withManifest(modelTopology, weights) {
  const specs = Object.entries(weights).map(([name, { shape }]) => ({
    name,
    shape,
    dtype: name === 'count' ? 'int32' : 'float32',
  }));
  const json = { modelTopology, weightsManifest: [{ paths: ['all'], weights: specs }] };
  return [json, { weights: Float32Array.from(Object.values(weights).flatMap((w) => [...w.data])) }];
}

/** The weights of small.k3, by their paths in its archive. */
async function weightsByPath() {
  const model = await loadModel(pathOf('small.k3/model.keras'));
  const groups = {
    norm: 'batch_normalization',
    first: 'dense',
    last: 'dense_1',
    frozen: 'sequential/layers/dense',
    thawed: 'sequential/layers/dense_1',
  };
  const entries = Object.entries(groups).flatMap(([name, group]) => {
    const owner = group.includes('/') ? model.getLayer('inner') : model;
    const weights = owner.getLayer(name).getWeights();
    return weights.map((weight, at) => [`layers/${group}/vars/${at}`, weight]);
  });
  model.dispose();
  return Object.fromEntries(entries);
}

test('weights named by their paths in a .keras archive, beside those of training', async () => {
  const step = { data: [7], shape: [] };
  const topology = { keras_version: '3.15.1', model_config: jsonOf('small.k3/model.json') };
  const weights = { ...(await weightsByPath()), 'optimizer/vars/0': step };
  await assertLoads(...withManifest(topology, weights));

  const spare = withManifest(topology, { ...weights, 'layers/dense_2/vars/0': step });
  await assertRefused(loadModel(...spare), 'bad-weights', /layers\/dense_2\/vars\/0/);
});

test('options in camel case', async () => {
  const options = { units: 1, useBias: false, activation: 'hardSigmoid', name: 'myDense' };
  const topology = sequential([1], [['Dense', options]]);
  topology.config.layers[0].config = { name: 'x', batchInputShape: [null, 1] };
  const weights = { 'myDense/kernel': { data: [2], shape: [1, 1] } };
  const model = await loadModel(...withManifest(topology, weights));
  assertClose(model.predict([[0.5]]), { data: [0.7], shape: [1, 1], dtype: 'float32' });
});

test("the weights of Keras 2's Normalization, which do not name their layer", async () => {
  const one = (value) => ({ data: [value], shape: [1] });
  const weights = { mean: one(3), variance: one(4), count: { data: [0], shape: [] } };
  const topology = sequential([1], [['Normalization', { axis: [-1] }]]);
  const model = await loadModel(...withManifest(topology, weights));
  assert.deepEqual([...model.predict([[7]]).data], [2]);
});

const savedByTfjs = (...description) => ({
  modelTopology: { ...sequential(...description), keras_version: 'tfjs-layers 4.22.0' },
});

test("TensorFlow.js's gelu_new is the tanh approximation", async () => {
  const model = await loadModel(savedByTfjs([1], [['Activation', { activation: 'gelu_new' }]]));
  assertClose(model.predict([[-2]]), { data: [-0.0454023], shape: [1, 1], dtype: 'float32' });
});

test('TensorFlow.js upsamples from the corners of pixels', async () => {
  const layer = ['UpSampling2D', { size: [1, 2], interpolation: 'bilinear' }];
  const model = await loadModel(savedByTfjs([1, 2, 1], [layer]));
  assert.deepEqual([...model.predict([[[[0], [4]]]]).data], [0, 2, 4, 4]);
});

for (const name of ['LSTM', 'GRU']) {
  test(`Unified${name} is ${name}`, async () => {
    const gates = name === 'LSTM' ? 4 : 3;
    const data = [0.1, -0.4, 0.7, 0.9].slice(0, gates);
    const matrix = { data, shape: [1, gates] };
    const weights = { 'l1/kernel': matrix, 'l1/recurrent_kernel': matrix };
    const predict = async (className) => {
      const topology = sequential([2, 1], [[className, { units: 1, use_bias: false }]]);
      return (await loadModel(...withManifest(topology, weights))).predict([[[1], [2]]]);
    };
    assert.deepEqual(await predict(`Unified${name}`), await predict(name));
  });
}
