// How a file's version is read. fixtures/cases/versions has what each release does.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { reload } from '../graph/support.js';
import { assertClose, readCase } from '../support/cases.js';

async function upsampled(keras_version) {
  const config = { batch_input_shape: [null, 1, 2, 1], size: [1, 2], interpolation: 'bilinear' };
  const layers = [{ class_name: 'UpSampling2D', config: { name: 'up', ...config } }];
  const json = { class_name: 'Sequential', config: { name: 'model', layers }, keras_version };
  const model = await loadModel(json);
  const [first, second] = [model, await reload(model)].map((each) => each.predict([[[[0], [4]]]]));
  assertClose(second, first);
  return [...first.data];
}

test('standalone Keras upsamples from the corner, as TensorFlow 1 does', async () => {
  for (const version of ['2.2.4', '2.3.1'])
    assert.deepEqual(await upsampled(version), [0, 2, 4, 4]);
  for (const version of ['2.2.4-tf', '2.4.0', undefined])
    assert.deepEqual(await upsampled(version), [0, 1, 3, 4]);
});

/** A case's outputs, and those of its model when the JSON names `version`. */
async function readAs(name, version) {
  const { paths, runs } = readCase(`versions/${name}.k3`);
  const model = await loadModel(paths[0]);
  const json = { ...model.toJSON(), keras_version: version };
  const copy = await loadModel(json, { weights: model.getWeights() });
  return [copy.predict(runs[0].inputs), runs[0].outputs];
}

test('Keras 3 with no version is 3.15, and a later release is the last known', async () => {
  assertClose(...(await readAs('masks_after_sequences_3_15', undefined)));
  assertClose(...(await readAs('int4_3_14', undefined)));
  for (const version of ['3.99.0', '4.0.0', '9.1'])
    assertClose(...(await readAs('masks_after_sequences_3_16', version)));
});

test('a model keeps its release inside a built one, and when that is saved', async () => {
  const { paths, runs } = readCase('versions/merged_masks_3_3.k3');
  const g = await createBuilder();
  const inputs = [0, 1].map(() => g.input({ shape: [4], dtype: 'int32' }));
  const built = g.model({ inputs, outputs: g.layer(await loadModel(paths[0]))(inputs) });
  for (const model of [built, await reload(built)])
    assertClose(model.predict(runs[0].inputs), runs[0].outputs);
});

test('a PReLU activation that was never built is refused if its start is random', async () => {
  const model = await loadModel(readCase('versions/prelu_never_run_3_15.k3').paths[0]);
  const text = JSON.stringify(model).replace(/"Constant"(.*?)"value"/, '"RandomNormal"$1"mean"');
  await assert.rejects(
    loadModel(JSON.parse(text), { weights: model.getWeights() }),
    /alpha_initializer/,
  );
});

test('in standalone Keras, a Lambda that returns its input drops the mask', async () => {
  const { paths, runs } = readCase('versions/same_tensor_2_19.k2');
  const model = await loadModel(paths[0]);
  const json = { ...model.toJSON(), keras_version: '2.2.4' };
  const old = await loadModel(json, { weights: model.getWeights() });
  assertClose(old.predict(runs[0].inputs).lambda, runs[0].outputs.times_one);
});
