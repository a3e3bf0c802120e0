import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { assertClose, readCase } from '../support/cases.js';
import { floats, loadLayer, ones } from './models.js';

const TRAINING = { training: true };
const SIZE = 20000;

function moments({ data }) {
  const mean = data.reduce((sum, value) => sum + value, 0) / data.length;
  const variance = data.reduce((sum, value) => sum + (value - mean) ** 2, 0) / data.length;
  return { mean, variance };
}

// The class, its config, and the mean and variance that it gives to an input of ones.
for (const [className, config, mean, variance] of [
  ['Dropout', { rate: 0.2 }, 1, 0.25],
  ['GaussianDropout', { rate: 0.2 }, 1, 0.25],
  ['GaussianNoise', { stddev: 0.5 }, 1, 0.25],
  ['StochasticDepth', { drop_path_rate: 0.2 }, 1, 0.25],
  ['AlphaDropout', { rate: 0.2 }, 0.7032, 0.9402],
]) {
  test(`${className} adds its noise only while training`, async () => {
    const model = await loadLayer(className, config, [[null, 1]]);
    const x = ones(SIZE, 1);
    assertClose(model.predict(x), x);
    const found = moments(model.predict(x, TRAINING));
    assert.ok(Math.abs(found.mean - mean) < 0.03, `mean ${found.mean}`);
    assert.ok(Math.abs(found.variance / variance - 1) < 0.05, `variance ${found.variance}`);
  });
}

test('each prediction drops other values, and a seed repeats the series', async () => {
  const series = async (seed) => {
    const model = await loadLayer('Dropout', { rate: 0.5, seed }, [[null, 64]]);
    return [0, 1].map(() => [...model.predict(ones(1, 64), TRAINING).data]);
  };
  const first = await series(7);
  assert.notDeepEqual(first[0], first[1]);
  assert.deepEqual(await series(7), first);
  assert.notDeepEqual(await series(8), first);
});

for (const [className, config] of [
  ['SpatialDropout1D', { rate: 0.5 }],
  ['Dropout', { rate: 0.5, noise_shape: [null, 1, null] }],
]) {
  test(`${className} ${JSON.stringify(config)} drops whole channels`, async () => {
    const model = await loadLayer(className, config, [[null, 2, 32]]);
    const { data } = model.predict(ones(1, 2, 32), TRAINING);
    assert.deepEqual(data.slice(0, 32), data.slice(32));
    assert.deepEqual(new Set(data), new Set([0, 2]));
  });
}

for (const key of ['dropout', 'recurrent_dropout']) {
  test(`a recurrent layer's ${key} is the same at every step`, async () => {
    const config = { units: 1, activation: 'linear', use_bias: false, [key]: 0.5 };
    const weights = [ones(1, 1), ones(1, 1)];
    const model = await loadLayer('SimpleRNN', config, [[null, 3, 1]], { weights });
    assert.deepEqual(new Set(model.predict(ones(64, 3, 1)).data), new Set([3]));
    const sums = new Set(model.predict(ones(64, 3, 1), TRAINING).data);
    assert.deepEqual(sums, new Set(key === 'dropout' ? [0, 6] : [1, 7]));
  });
}

test('resetStates starts a stateful model again', async () => {
  const { paths, runs } = readCase('sequences/stateful.k3');
  const model = await loadModel(paths[0]);
  for (const _ of [0, 1]) {
    for (const { inputs, outputs } of runs) assertClose(model.predict(inputs), outputs);
    model.resetStates();
  }
});

test('RNN runs a custom cell', async () => {
  const Summing = {
    outputShape: (shape) => [shape, shape],
    call(x, { args: [[state]] }) {
      const sum = { ...x, data: x.data.map((value, at) => value + state.data[at]) };
      return [sum, sum];
    },
  };
  const config = { cell: { class_name: 'Summing', config: { units: 1 } }, return_sequences: true };
  const model = await loadLayer('RNN', config, [[null, null, 1]], { customObjects: { Summing } });
  assertClose(model.predict(floats([1, 3, 1], [1, 2, 3])), floats([1, 3, 1], [1, 3, 6]));
});

for (const [mode, expected] of Object.entries({
  sum: floats([1, 2], [7, 7]),
  mul: floats([1, 2], [12, 12]),
  ave: floats([1, 2], [3.5, 3.5]),
  max: floats([1, 2], [4, 4]),
  concat: floats([1, 4], [3, 4, 4, 3]),
  dot: floats([1, 1], [24]),
  cos: floats([1, 1, 1], [0.96]),
})) {
  test(`Keras 1's Merge in mode ${mode}`, async () => {
    const config = { mode, mode_type: 'raw', concat_axis: -1, dot_axes: [1, 1] };
    const shape = [null, 2];
    const model = await loadLayer('Merge', config, [shape, shape], { version: '1.2.2' });
    assertClose(model.predict([floats([1, 2], [3, 4]), floats([1, 2], [4, 3])]), expected);
  });
}

test("Keras 1's Highway blends its input with the transform", async () => {
  const weights = [floats([1, 1], [3]), floats([1, 1], [1]), floats([1], [4]), floats([1], [-2])];
  const model = await loadLayer('Highway', { bias: true }, [[null, 1]], { weights });
  assertClose(model.predict(floats([1, 1], [2])), floats([1, 1], [(2 + 10) / 2]));
});

test("Keras 1's MaxoutDense takes the largest piece", async () => {
  const weights = [floats([2, 1, 1], [1, -1]), floats([2, 1], [0, 1])];
  const config = { nb_feature: 2, output_dim: 1 };
  const model = await loadLayer('MaxoutDense', config, [[null, 1]], { weights });
  assertClose(model.predict(floats([2, 1], [2, -2])), floats([2, 1], [2, 3]));
});

// Weights that sit in children, are listed twice or change their order must survive the trip.
for (const name of [
  'layers/lora.k3',
  'layers/spectral_normalization.k3',
  'layers/quantised_int4_in_blocks.k3',
  'sequences/bidirectional.k2',
  'sequences/stacked_cells.k3',
  'sequences/attention_grouped.k3',
  'old-files/keras1_sequences',
]) {
  test(`${name} is rebuilt from its JSON and weights`, async () => {
    const { paths, runs } = readCase(name);
    const model = await loadModel(paths.at(-1));
    const copy = await loadModel(model.toJSON(), { weights: model.getWeights() });
    assertClose(copy.predict(runs[0].inputs), runs[0].outputs);
  });
}
