// The `exact` option, through each way of loading a model.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { checkModel } from 'kerasm/graph';
import { loadModel as loadInWorker } from 'kerasm/worker';
import { modelConfig } from '../support/configs.js';
import { file, folder, predicted } from './support.js';

const [SIDE, CHANNELS] = [32, 32];

/** A 3 x 3 convolution deep enough inside a model to be rearranged, in TensorFlow.js's format. */
function writeModel() {
  const kernels = [
    [1, 1, 1, CHANNELS],
    [3, 3, CHANNELS, CHANNELS],
    [1, 1, CHANNELS, 1],
  ];
  const through = kernels.map(([size, , , filters], at) => [
    'Conv2D',
    {
      name: `conv${at}`,
      filters,
      kernel_size: [size, size],
      padding: 'same',
      use_bias: false,
      activation: 'relu',
    },
  ]);
  const weights = kernels.map((shape, at) => ({
    name: `conv${at}/kernel`,
    shape,
    dtype: 'float32',
  }));
  const values = Float32Array.from(
    { length: CHANNELS * (9 * CHANNELS + 2) },
    (_, at) => (1.1 + Math.sin(at)) / 10,
  );
  const model = {
    modelTopology: modelConfig({ shape: [SIDE, SIDE, 1], through }),
    weightsManifest: [{ paths: [file('shard.bin', values)], weights }],
  };
  return join(folder, file('model.json', JSON.stringify(model)));
}

const model = writeModel();
const image = new Float32Array(SIDE * SIDE);
image[13 * SIDE + 14] = 1e6;

/** The one bright pixel should reach only the nine outputs that read it. */
const countReached = (outputs) => outputs.filter((value) => value !== 0).length;

test('by default rounding reaches further, or these tests would show nothing', async () => {
  assert(countReached((await loadModel(model)).predict(image).data) > 9);
});

for (const [entry, load] of Object.entries({ kerasm: loadModel, 'kerasm/worker': loadInWorker })) {
  test(`exact holds in ${entry}, and for a sub-model`, async () => {
    const whole = await load(model, { exact: true });
    for (const part of [await whole.subModel({ outputs: 'conv2' }), whole]) {
      assert.equal(countReached((await part.predict(image)).data), 9);
      await part.dispose();
    }
  });
}

test('checkModel takes exact', async (t) => {
  const { mock } = t.mock.method(console, 'warn');
  assert.deepEqual(await checkModel(model, { exact: true }), []);
  assert.equal(mock.callCount(), 0);
});

test('--exact holds on the command line', () => {
  assert.equal(countReached(predicted([model, '--exact'], JSON.stringify([...image])).flat(3)), 9);
});
