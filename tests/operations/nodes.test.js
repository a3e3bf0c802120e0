// What the fixtures from today's Keras cannot show: older forms, refusals and random draws.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { modelConfig } from '../support/configs.js';
import { assertRefused, keras2, keras3, kerasOp, run, tfOp, X } from './models.js';

const ROW = [[1, -2, 3]];

test('early Keras 3 nodes keep options in the call, and leave defaults out', async () => {
  const ones = await run(keras3(kerasOp('OnesLike'), { kwargs: { dtype: 'int32' } }), ROW);
  assert.deepEqual(ones, { data: [1, 1, 1], shape: [1, 3], dtype: 'int32' });
  const sliced = keras3(kerasOp('Slice'), { args: [X, [0, 1], [1, 2]] });
  assert.deepEqual((await run(sliced, ROW)).data, [-2, 3]);
  assert.deepEqual((await run(keras3(kerasOp('Reshape', { new_shape: [3] })), ROW)).shape, [3]);
  assert.deepEqual((await run(keras3(kerasOp('Sum')), ROW)).data, [2]);
  const dtype = { module: 'keras', class_name: 'DTypePolicy', config: { name: 'float32' } };
  assert.deepEqual((await run(keras3(kerasOp('Absolute', { dtype })), ROW)).data, [1, 2, 3]);
});

test('a node that names no module, as in a legacy .h5, is found by its class', async () => {
  const node = keras3({ class_name: 'TrueDivide', config: {} }, { args: [X, 2] });
  assert.deepEqual((await run(node, ROW)).data, [0.5, -1, 1.5]);
});

test("TensorFlow's == takes its second operand as `other`", async () => {
  const node = keras2(tfOp('__operators__.eq'), { kwargs: { other: 3 } });
  assert.deepEqual((await run(node, ROW)).data, [0, 0, 1]);
});

test('a comparison that was saved without its second operand is refused', () =>
  assertRefused(keras2(tfOp('__operators__.ne')), /second operand/, /tf\.not_equal/));

/** As Keras 3 writes an .h5: no modules, and "trainable" on all but the ops. */
function legacyConfig(shape, ...through) {
  const json = modelConfig({ shape, through });
  json.config.trainable = true;
  return json;
}

test('an op in an .h5 is not taken for the layer of its name, even in a sub-model', async () => {
  const softmax = await loadModel(legacyConfig([2], ['Softmax', { axis: null }]));
  const part = softmax.subModel({ outputs: 'x_1' });
  const overAll = await run(loadModel(part.toJSON()), new Float32Array(4));
  assert.deepEqual(overAll.data, [0.25, 0.25, 0.25, 0.25]);

  const average = loadModel(legacyConfig([3], ['Average', { axis: 1 }]));
  assert.deepEqual((await run(average, [[1, 2, 6]])).data, [3]);
});

test('the op ReLU loses a mask that the layer keeps', async () => {
  const meanAfter = async (options) => {
    const through = [['Masking'], ['ReLU', options], ['GlobalAveragePooling1D']];
    return (await run(loadModel(legacyConfig([2, 1], ...through)), [[[4], [0]]])).data;
  };
  assert.deepEqual(await meanAfter({ trainable: true }), [4]);
  assert.deepEqual(await meanAfter({}), [2]);
});

test('layer normalization sizes its weights by sorted axes only from Keras 3.14', async () => {
  const through = [['LayerNormalization', { axis: [2, 1], center: false }]];
  for (const [keras_version, shape] of Object.entries({ '3.13.2': [3, 2], '3.14.0': [2, 3] })) {
    const config = { ...modelConfig({ shape: [2, 3], through }), keras_version };
    const model = await loadModel(config, { weights: [{ data: new Float32Array(6), shape }] });
    assert.deepEqual(model.getWeights()[0].shape, shape);
  }
});

test('a large integer product is exact', async () => {
  const [rows, depth] = [600, 7];
  const data = Int32Array.from({ length: rows * depth }, (_, at) => 9001 + at);
  const kwargs = { b: ['x', 0, 0], transpose_b: true };
  const node = keras2(tfOp('linalg.matmul'), { shape: [depth], dtype: 'int32', kwargs });
  const row = (at) => data.subarray(at * depth, (at + 1) * depth);
  const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
  const wanted = Array.from({ length: rows * rows }, (_, at) =>
    dot(row(Math.floor(at / rows)), row(at % rows)),
  );
  assert.deepEqual((await run(node, data)).data, wanted);
});

test('blocks that do not fit their axis are refused', async () => {
  const blocks = (name, kwargs) => keras2(tfOp(name), { shape: [3, 1], kwargs });
  const none = [[0, 0]];
  await assertRefused(blocks('space_to_batch', { block_shape: [0], paddings: none }), /positive/);
  await assertRefused(blocks('batch_to_space', { block_shape: [1, 1], crops: none }), /pair/);
  const odd = blocks('space_to_batch', { block_shape: [2], paddings: none });
  await assertRefused(run(odd, [[[1], [2], [3]]]), /shape/);
});

test('a raw op takes its attributes by position, in the order of its definition', async () => {
  const cast = (...rest) =>
    keras3(tfOp('raw_ops.Cast'), { args: [X, 'int32', 'float32', ...rest] });
  assert.equal((await run(cast(false), ROW)).dtype, 'int32');
  await assertRefused(cast(true), /Truncate/);
});

test("an activation's parameter may be a tensor", async () => {
  const apply = async (name, parameter) =>
    (await run(keras3(kerasOp(name), { args: [X, parameter] }), ROW)).data;
  assert.deepEqual(await apply('HardShrink', [2, 1, 3]), [0, -2, 0]);
  assert.deepEqual(await apply('SoftShrink', [2, 1, 0.5]), [0, -1, 2.5]);
  assert.deepEqual(await apply('Squareplus', [3, 5, 16]), [1.5, 0.5, 4]);
});

test('a number that a narrow integer type cannot hold keeps its value', async () => {
  const node = keras3(kerasOp('TrueDivide'), { dtype: 'uint8', args: [X, 256] });
  assert.deepEqual((await run(node, [[0, 64, 128]])).data, [0, 0.25, 0.5]);
});

test('what is not understood is refused by name', async () => {
  await assertRefused(keras2(tfOp('linalg.expm')), /tf\.linalg\.expm/, /customObjects/);
  await assertRefused(keras2(tfOp('math.abs'), { kwargs: { wobble: 1 } }), /wobble/);
  await assertRefused(keras3(kerasOp('Sum', { where: true })), /where/);
  await assertRefused(keras3(kerasOp('Absolute'), { args: [X, 1] }), /1 arguments/);
  await assertRefused(keras3(kerasOp('Sum', { axis: 'last' })), /axis/, /"last"/);
  await assertRefused(keras3(kerasOp('Pad', { pad_width: 1, mode: 'wrap' })), /mode/, /wrap/);
  await assertRefused(
    keras3(kerasOp('Quantile', { method: 'lower' }), { args: [X, 0.5] }),
    /method/,
  );
  await assertRefused(keras3(kerasOp('Transpose', { axes: [1, 1] })), /axes/);
  await assertRefused(keras3(kerasOp('GetItem'), { args: [X, [0, 3]] }), /index 3/);
  await assertRefused(keras3(kerasOp('Split', { indices_or_sections: 2, axis: 1 })), /add up to 3/);
  const ragged = { class_name: 'InstanceProperty', config: { attr_name: 'row_splits' } };
  await assertRefused(keras2(ragged), /row_splits/, /ragged/);
});

test('a graph op is refused for its name, an attribute or a misplaced constant', async () => {
  const node = (node_def, constants) =>
    keras2({ class_name: 'TensorFlowOpLayer', config: { node_def, constants } });
  await assertRefused(node({ op: 'Svd' }), /Svd/);
  await assertRefused(node({ op: 'Relu', attr: { wobble: { b: true } } }), /wobble/);
  await assertRefused(node({ op: 'Mul' }, { 7: 2 }), /constants/);
});

test('an index out of range names the node, and the model stays usable', async () => {
  const model = await keras3(kerasOp('TakeAlongAxis', { axis: 1 }), {
    dtype: 'int32',
    args: [X, X],
  });
  assert.throws(() => model.predict([[0, 1, 9]]), /"node".*index 9/);
  assert.deepEqual((await run(model, [[2, 0, 1]])).data, [1, 2, 0]);
});

test('a large batch gives the same result when rows depend on each other', async () => {
  const rows = 4096;
  const input = { data: new Float32Array(rows * 2048).fill(1), shape: [rows, 2048] };
  const totals = await run(keras3(kerasOp('Cumsum', { axis: 0 }), { shape: [2048] }), input);
  assert.equal(totals.data.at(-1), rows);
});

test('normal draws have the given mean and deviation', async () => {
  const call = { shape: [1], args: [[20000]], kwargs: { mean: X, stddev: 2 } };
  const { data } = await run(keras3(tfOp('random.normal'), call), [[5]]);
  const average = (term) => data.reduce((sum, value) => sum + term(value), 0) / data.length;
  assert(Math.abs(average((value) => value) - 5) < 0.05);
  assert(Math.abs(average((value) => (value - 5) ** 2) - 4) < 0.15);
});

test('dropout drops at its rate, and differs between predictions', async () => {
  const node = tfOp('nn.dropout');
  const model = await keras2(node, { shape: [10000], kwargs: { rate: 0.75 } });
  const ones = new Float32Array(10000).fill(1);
  const [first] = [model.predict(ones)].flat();
  const second = await run(model, ones);
  assert.deepEqual(new Set(first.data), new Set([0, 4]));
  assert(Math.abs(first.data.filter(Boolean).length - 2500) < 200);
  assert.notDeepEqual([...first.data], second.data);
});
