// The numeric ops, against what fixtures/generate/numeric_ops.py recorded of TensorFlow.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { readOpCases, testOpCases } from '../support/op-cases.js';
import { constant, graph, node, placeholder } from '../tensorflow/graphs.js';
import { rows } from './rows.js';

const cases = readOpCases('numeric-ops');
testOpCases(cases);

test('every graph op is in a case', () => {
  const graphs = Object.values({ ...cases, ...readOpCases('text-ops') }).map(({ bytes }) => bytes);
  const all = Buffer.concat(graphs);
  const asField = (op) => `\x12${String.fromCharCode(op.length)}${op}`; // a NodeDef's second
  const ops = rows.flatMap(([names]) =>
    names.flatMap((name) => /^raw\.(.*)/.exec(name)?.[1] ?? []),
  );
  assert.deepEqual(
    ops.filter((op) => !all.includes(asField(op))),
    [],
  );
});

const integers = (...i) => ({ list: { i } });
const IMAGE = { data: new Float32Array(12), shape: [1, 2, 2, 3] };
const INPUTS = [
  placeholder('x', IMAGE.shape),
  constant('pair', [2], [2, 2], 'DT_INT32'),
  constant('two', [], [2], 'DT_INT32'),
  constant('scales', [2], [3, 3]),
  constant('kernel', [1, 1, 3, 1], [1, 2, 3]),
];
const WINDOW = { strides: integers(1, 1, 1, 1), padding: 'VALID' };

for (const [op, inputs, attributes, message] of [
  ['ResizeArea', ['x', 'pair'], { align_corners: true }, /"align_corners"/],
  ['ScaleAndTranslate', ['x', 'pair', 'scales', 'scales'], {}, /resizes the whole image/],
  ['MaxPool', ['x'], { ...WINDOW, ksize: integers(1, 1, 1, 3) }, /1 for any other.*"ksize"/],
  ['GatherNd', ['x', 'pair'], { bad_indices_policy: 'IGNORE' }, /"bad_indices_policy"/],
  ['Conv2D', ['x', 'kernel'], { ...WINDOW, data_format: 'NCHW_VECT_C' }, /"data_format"/],
  [
    '_FusedConv2D',
    ['x', 'kernel'],
    { ...WINDOW, fused_ops: { list: { s: [btoa('Erf')] } } },
    /"Erf"/,
  ],
  ['StatelessRandomUniformV2', ['pair', 'pair', 'pair', 'two', '^x'], {}, /Philox for "alg"/],
  ['StatelessRandomNormal', ['pair', 'pair', '^x'], { dtype: 'DT_HALF' }, /"dtype"/],
  ['Bitcast', ['x'], { type: 'DT_HALF' }, /"type"/],
]) {
  test(`${op} names what it does not support`, () =>
    assert.rejects(
      async () => {
        const model = await loadModel(graph([...INPUTS, node('y', op, inputs, attributes)]));
        model.predict(IMAGE);
      },
      { name: 'KerasmError', message },
    ));
}

test('suppression of many boxes does not compare every pair', async () => {
  const count = 400_000;
  const boxes = Float32Array.from({ length: 4 * count }, (_, at) => (at >> 2) + (at & 2 ? 1.5 : 0));
  const scores = Float32Array.from({ length: count }, (_, at) => at);
  const model = await cases['NonMaxSuppression iou_threshold=0.3'].load();
  const { data } = model.predict({
    x0: { data: boxes, shape: [count, 4] },
    x1: { data: scores, shape: [count] },
    x2: { data: Int32Array.of(3), shape: [] },
  });
  assert.deepEqual([...data], [count - 1, count - 2, count - 3]);
  model.dispose();
});

test('the builder reaches them by their names in keras.ops', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [2, 2] });
  const model = g.model({ inputs: x, outputs: g.op('inv', x) });
  g.dispose();
  const invert = (...data) => model.predict({ data: Float32Array.from(data), shape: [1, 2, 2] });
  assert.throws(() => invert(1, 2, 2, 4), /invertible/);
  assert.deepEqual([...invert(2, 2, 4, 2).data], [-0.5, 0.5, 1, -0.5]);
  model.dispose();
});

for (const [dtype, low, high] of [
  ['DT_INT32', -(2 ** 31), 2 ** 31 - 1],
  ['DT_INT64', 0, 2 ** 50],
]) {
  test(`RandomUniformInt skips no values in a wide range of ${dtype}`, async () => {
    const nodes = [
      placeholder('x', [1]),
      constant('shape', [1], [4000], 'DT_INT32'),
      constant('low', [], [low], dtype),
      constant('high', [], [high], dtype),
      node('y', 'RandomUniformInt', ['shape', 'low', 'high', '^x']),
    ];
    const model = await loadModel(graph(nodes));
    const draws = Array.from(model.predict([0]).data, Number);
    model.dispose();
    assert(draws.every((draw) => draw >= low && draw < high));
    assert.equal(new Set(draws.map((draw) => (draw - low) % 64)).size, 64);
    assert.equal(
      new Set(draws.map((draw) => Math.floor((64 * (draw - low)) / (high - low)))).size,
      64,
    );
  });
}
