import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { createBuilder, nodesOf } from 'kerasm/graph';
import { assertClose } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { floats, loadCase, names, refusal, reload, values } from './support.js';

const identity = (...branches) => loadModel(modelConfig(...branches), { weights: [] });

test('inputs and outputs are plain, flat and uniquely named', async () => {
  const { model } = await loadCase('structures.k3');
  assert.deepEqual(
    model.inputs,
    ['a', 'b', 'c'].map((name) => ({ name, shape: [null, 2], dtype: 'float32' })),
  );
  assert.deepEqual(names(model.outputs), ['inner', 'inner_1', 'inner_2']);
});

test('an object is matched by key or by input name', async () => {
  const { model, inputs, outputs } = await loadCase('keyed_inputs.k3');
  assertClose(model.predict({ first: inputs.b, second: inputs.a }), outputs);
  assertClose(model.predict([inputs.a, inputs.b]), outputs);
});

test('extra keys warn once, and missing ones are errors', async (t) => {
  const { model, inputs, outputs } = await loadCase('keyed_inputs.k2');
  const warn = t.mock.method(console, 'warn', () => {});
  for (const _ of [1, 2]) assertClose(model.predict({ ...inputs, label: [1] }), outputs);
  assert.equal(warn.mock.callCount(), 1);
  assert.match(warn.mock.calls[0].arguments[0], /"label"/);
  assert.throws(() => model.predict({ a: inputs.a }), refusal('bad-input', /"first" is missing/));
  assert.throws(() => model.predict([inputs.a]), refusal('bad-input', /2 inputs/, /"first"/));
  assert.throws(() => model.predict(), refusal('bad-input', /missing/));
});

test('one input may come bare, in a list or by name', async () => {
  const model = await identity({ name: 'data', shape: [2] });
  const x = floats([1, 2], [1, 2]);
  for (const given of [
    x,
    [x],
    { data: x },
    x.data,
    [x.data],
    [[1, 2]],
    { data: [[1, 2]] },
    { data: x.data },
  ]) {
    assert.deepEqual(model.predict(given), x);
  }
});

test('inputs are conformed as Keras does', async () => {
  const model = await identity({ shape: [2, 1] });
  assert.deepEqual(
    model.predict({ data: Int32Array.of(1, 2), shape: [1, 2] }),
    floats([1, 2, 1], [1, 2]),
  );
  assert.deepEqual(model.predict(floats([1, 2, 1, 1], [1, 2])).shape, [1, 2, 1]);
  assert.deepEqual(model.predict(new Uint8Array(6)).shape, [3, 2, 1]);
  const wrong = refusal('bad-input', /"x"/, /\[null, 2, 1\]/, /\[1, 3\]/);
  assert.throws(() => model.predict(floats([1, 3], [1, 2, 3])), wrong);
  assert.throws(
    () => model.predict(new Float32Array(3)),
    refusal('bad-input', /"x"/, /multiple of 2/),
  );
  assert.throws(() => model.predict([['a', 'b']]), refusal('bad-input', /"x"/, /string/));
  assert.throws(() => model.predict({ data: [1], shape: [1, 2] }), refusal('bad-input', /"x"/));
  assert.deepEqual(values(model.predict([[3, 4]])), [3, 4]);
});

test('a bare array cannot fix two unknown sizes', async () => {
  const model = await identity({ shape: [null] });
  assert.throws(() => model.predict(new Float32Array(4)), refusal('bad-input', /\{data, shape\}/));
});

test('ragged inputs are refused by name, with advice', async () => {
  const model = await identity({ name: 'words', shape: [null] });
  assert.throws(
    () => model.predict([[1, 2], [3]]),
    refusal('bad-input', /"words"/, /ragged/i, /pad/i, /mask/),
  );
  const config = modelConfig({ name: 'words', shape: [null] });
  config.config.layers[0].config.ragged = true;
  await assert.rejects(
    loadModel(config, { weights: [] }),
    refusal('unsupported', /"words"/, /ragged/, /pad/, /mask/),
  );
});

test('the input spec can be read and tightened', async () => {
  const model = await identity({ shape: [null] });
  assert.deepEqual(model.inputSpec, [{ name: 'x', shape: [null, null], dtype: null }]);
  model.predict([[1, 2, 3]]);
  model.inputSpec = [{ shape: [null, 2], dtype: 'float32' }];
  assert.deepEqual(model.inputSpec, [{ name: 'x', shape: [null, 2], dtype: 'float32' }]);
  assert.throws(() => model.predict([[1, 2, 3]]), refusal('bad-input', /\[null, 2\]/));
  assert.throws(() => model.predict(new Int32Array(2)), refusal('bad-input', /float32/, /int32/));
  assert.deepEqual(model.predict(new Float32Array(4)).shape, [2, 2]);
  assert.throws(
    () => Object.assign(model, { inputSpec: [{ shape: [1] }] }),
    refusal('bad-argument', /"x"/),
  );
});

test('an optional input may be left out', async () => {
  const g = await createBuilder();
  const [x, extra] = [
    g.input({ shape: [1], name: 'x' }),
    g.input({ shape: [1], name: 'extra', optional: true }),
  ];
  const add = g.layer({
    outputShape: ([shape]) => shape,
    call: ([a, b]) => [a.data[0] + (b?.data[0] ?? 0)],
  });
  const model = g.model({ inputs: [x, extra], outputs: add([x, extra]) });
  assert.deepEqual(values(model.predict({ x: [[1]] })), [1]);
  assert.deepEqual(values(model.predict([[[1]], [[2]]])), [3]);
});

test('computeOutputShape nests as the model does', async () => {
  const { model } = await loadCase('structures.k2');
  const shapes = {
    pair: [
      [5, 2],
      [5, 2],
    ],
    single: [5, 2],
  };
  const want = { again: [5, 2], all: [[5, 2], { deep: [5, 3] }] };
  assert.deepEqual(model.computeOutputShape(shapes), want);
  model.computeOutputShape(shapes).again.pop(); // the cached answer must not be shared
  assert.deepEqual(model.computeOutputShape(shapes), want);
  assert.throws(
    () => model.computeOutputShape({ ...shapes, single: [5, 3] }),
    refusal('bad-input', /"c"/),
  );
  assert.throws(
    () => model.computeOutputShape({ ...shapes, single: 'big' }),
    refusal('bad-argument', /shape/),
  );
  const { model: steps } = await loadCase('masks_and_states.k3');
  assert.deepEqual(steps.computeOutputShape([null, 7]), [
    [null, 2],
    [null, 7, 2],
  ]);
});

for (const version of ['k2', 'k3']) {
  test(`masks come out of computeMask and go into predict (${version})`, async () => {
    const { model } = await loadCase(`masks_and_states.${version}`);
    const [last, steps] = model.computeMask([[3, 1, 0]]);
    assert.equal(last, null);
    assert.deepEqual(steps, { data: Uint8Array.of(1, 1, 0), shape: [1, 3], dtype: 'bool' });

    const encoder = model.subModel({
      inputs: model.getLayer('encoder').layers[0],
      outputs: 'encoder/gru',
    });
    const state = (x, mask) => encoder.predict(x, { mask })[1];
    assertClose(
      state(
        [
          [
            [1, 2],
            [3, 4],
          ],
        ],
        [[true, false]],
      ),
      state([[[1, 2]]]),
    );
    assert.throws(() => state([[[1, 2]]], [[true, false]]), refusal('bad-input', /mask/));
  });
}

test('weights have paths, and can be set', async () => {
  const { model, inputs, outputs } = await loadCase('nested.k3');
  const weights = model.getWeights();
  assert.ok(weights.some(({ path }) => path === 'middle/deep/norm/moving_mean'));
  model.predict(inputs);
  model.setWeights(weights.map(({ data }) => new Float32Array(data.length)));
  assertClose(model.predict(inputs), floats([2, 3], Array(6).fill(0)));
  model.setWeights(weights);
  assertClose(model.predict(inputs), outputs);

  const spoiled = weights.map(({ data }) => data.map(() => 7)).with(-1, floats([1, 3], [1, 2, 3]));
  assert.throws(
    () => model.setWeights(spoiled),
    refusal('bad-weights', /moving_variance/, /\[3\]/, /\[1,3\]/),
  );
  assert.throws(() => model.setWeights([]), refusal('bad-weights', /14 weights/));
  assertClose(model.predict(inputs), outputs);
});

test('layers describe themselves', async () => {
  const { model } = await loadCase('nested.k2');
  const dense = model.getLayer('inner/dense');
  assert.deepEqual(
    { ...dense },
    {
      name: 'dense',
      className: 'Dense',
      trainable: false,
      params: 12,
      outputShape: [null, 3],
      depth: 3,
    },
  );
  assert.equal(model.getLayer('inner').getLayer(1), dense);
  assert.equal(dense.output, model.getLayer('inner/norm').input);
  assert.equal(dense.getConfig().units, 3);
  dense.setWeights([Array(9).fill(1), [1, 2, 3]]);
  assert.deepEqual(values(dense.getWeights()[1]), [1, 2, 3]);
  assert.throws(() => model.getLayer('nowhere'), refusal('bad-argument', /"nowhere"/, /"inner"/));
});

test('the summary counts as Keras does', async () => {
  const summary = (await loadCase('nested.k3')).model.summary();
  assert.match(summary, /^inner \(Functional\) +\(None, 3\) +24 +x, middle$/m);
  assert.match(summary, /Total params: 60\nTrainable params: 36\nNon-trainable params: 24$/);
});

test('names stay text', async () => {
  const model = await identity(
    { name: '__proto__', shape: [1] },
    { name: 'a\x1b[2J\n\u202eb', shape: [1] },
  );
  assert.doesNotMatch(model.summary().replaceAll('\n', ''), /[\p{Cc}\p{Cf}]/u);
  assert.equal(model.summary().split('\n').length, 11);
  const inputs = Object.fromEntries(model.inputs.map(({ name }, at) => [name, [[at]]]));
  assert.deepEqual(model.predict(inputs).map(values), [[0], [1]]);
  const keyed = await reload(model.subModel({ outputs: JSON.parse('{"__proto__": "__proto__"}') }));
  assert.deepEqual(Object.keys(keyed.predict(inputs)), ['__proto__']);
  assert.equal(Object.getPrototypeOf(keyed.predict(inputs)), Object.prototype);
});

test('losses and metrics stay in the graph, and run only on request', async () => {
  const { model, inputs } = await loadCase('losses.k2');
  const [mean, spread] = model
    .subModel({ outputs: ['mean', 'spread'] })
    .predict(inputs)
    .map(values);
  const sum = (list) => list.reduce((a, b) => a + b);
  const want = {
    losses: [floats([], [sum(spread.map((v) => v * v)) / 4])],
    metrics: { mean_sum: floats([], [sum(mean)]) },
  };
  assertClose(model.computeLosses(inputs), want);
  assertClose((await reload(model)).computeLosses(inputs), want);
  assert.doesNotMatch(JSON.stringify(model.profile(inputs)), /spread/);
});

test('losses and metrics can be added to a built model', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [2] });
  const y = g.op('square', x);
  const model = g.model({ inputs: x, outputs: y });
  assert.deepEqual(model.computeLosses([[1, 2]]), { losses: [], metrics: {} });
  model.addLoss(g.op('sum', g.layer('Dense', { units: 1, weights: [[1, 10], [0]] })(y)));
  model.addMetric(model.outputs[0], 'squares');
  const want = { losses: [floats([], [41])], metrics: { squares: floats([1, 2], [1, 4]) } };
  assert.deepEqual(model.computeLosses([[1, 2]]), want);
  assert.deepEqual((await reload(model)).computeLosses([[1, 2]]), want);
  assert.equal(model.countParams(), 3);
  assert.ok(nodesOf(model).at(-1).depth < 0);
  assert.throws(
    () => model.addLoss(g.op('add', y, g.input({ shape: [2], name: 'other' }))),
    refusal('bad-graph', /"other"/),
  );
  assert.deepEqual(values(model.predict([[1, 2]])), [1, 4]);

  const outer = g.model({ inputs: x, outputs: g.layer(model)(g.op('negative', x)) });
  assert.deepEqual(outer.computeLosses([[1, 2]]), want);
});
