import assert from 'node:assert/strict';
import { test } from 'node:test';
import { floats, loadLayer } from './models.js';

const IMAGE = [null, 4, 4, 6];
const STEPS = [null, 4, 6];
const CONV = { filters: 4, kernel_size: [2, 2] };
const KERAS1 = { version: '1.2.2' };

// The class, its config, its input, and what the message must hold.
const REFUSALS = [
  ['Dense', {}, STEPS, /units is missing/],
  ['Dense', { units: 2.5 }, STEPS, /units is 2.5/],
  ['Dense', { units: 2 }, [null, null], /axis -1 must be known/],
  ['Dense', { units: 2, activation: 'wobble' }, STEPS, /"wobble".*customObjects/],
  ['Dense', { units: 2, dtype: 'gptq/4/128_from_float32' }, STEPS, /quantisation mode "gptq/],
  ['Conv2D', { ...CONV, padding: 'causal' }, IMAGE, /padding is "causal".*valid same/],
  ['Conv2D', { ...CONV, strides: [0, 1] }, IMAGE, /strides is \[0, ?1\]/],
  ['Conv2D', { ...CONV, kernel_size: [2, 2, 2] }, IMAGE, /kernel_size/],
  ['Conv2D', { ...CONV, groups: 4 }, IMAGE, /groups is 4/],
  ['Conv2D', CONV, STEPS, /4 axes.*\[null, 4, 6\]/],
  ['Conv2DTranspose', { ...CONV, strides: [2 ** 30, 1] }, IMAGE, /limit|large/],
  ['Reshape', { target_shape: [5, -1] }, STEPS, /target_shape/],
  ['Permute', { dims: [1, 1] }, STEPS, /ax[ie]s/],
  ['Cropping1D', { cropping: [3, 2] }, STEPS, /cropping/],
  ['ZeroPadding2D', { padding: [1, -1] }, IMAGE, /padding/],
  ['Dropout', { rate: 2 }, STEPS, /rate is 2/],
  ['GroupNormalization', { groups: 4 }, IMAGE, /groups is 4/],
  ['EinsumDense', { equation: 'ab,bc->ac', output_shape: [2] }, STEPS, /equation/],
  ['Add', {}, STEPS, /list/],
  ['LSTM', { units: 2, stateful: true }, STEPS, /batch size/],
  ['LSTM', { units: 2, peepholes: true }, STEPS, /"peepholes"/],
  ['Bidirectional', { layer: 'lstm' }, STEPS, /layer is "lstm"/],
  ['TorchModuleWrapper', {}, STEPS, /another framework/],
  ['MaxPooling2D', { dim_ordering: 'th' }, IMAGE, /Theano/, KERAS1],
  ['BatchNormalization', { mode: 2 }, IMAGE, /"mode"/, KERAS1],
];

for (const [className, config, shape, cause, options] of REFUSALS) {
  test(`${className} ${JSON.stringify(config)} is refused by name`, async () => {
    await assert.rejects(loadLayer(className, config, [shape], options), (error) => {
      assert.equal(error.name, 'KerasmError');
      assert.match(error.message, /"tested"/);
      assert.match(error.message, cause);
      return true;
    });
  });
}

test('an embedding index out of range names the layer and the index', async () => {
  const model = await loadLayer('Embedding', { input_dim: 3, output_dim: 1 }, [[null, 2]], {
    dtype: 'int32',
    weights: [floats([3, 1], [10, 20, 30])],
  });
  for (const index of [3, -1, 123456]) {
    assert.throws(() => model.predict([[0, index]]), {
      name: 'KerasmError',
      message: new RegExp(`"tested".* ${index}\\b`),
    });
  }
  assert.deepEqual([...model.predict([[2, 0]]).data], [30, 10]);
});
