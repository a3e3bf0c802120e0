import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { assertClose, readCase } from '../support/cases.js';
import { floats, liveBytes, loadCase, names, ownerOf, refusal, reload, values } from './support.js';

test('shapes are known at once, and names are as in Keras', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [null, 8, 3] });
  const conv = (from) => g.layer('Conv2D', { filters: 4, kernelSize: 3, use_bias: false })(from);
  assert.deepEqual(conv(conv(x)), {
    name: 'conv2d_1',
    shape: [null, null, 4, 4],
    dtype: 'float32',
  });
  const gru = g.layer('GRU', { units: 5, returnState: true })(g.op('mean', x, { axis: 2 }));
  assert.deepEqual(
    gru.map(({ name, shape }) => [name, shape]),
    [
      ['gru', [null, 5]],
      ['gru:1', [null, 5]],
    ],
  );
});

test('a layer takes given weights, and is shared by its calls', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [2] });
  const dense = g.layer('Dense', {
    units: 2,
    weights: [
      [
        [1, 2],
        [3, 4],
      ],
      Float32Array.of(0, 1),
    ],
  });
  const model = g.model({ inputs: x, outputs: { twice: dense(dense(x)) } });
  assert.deepEqual(values(model.predict([[1, 0]]).twice), [10, 15]);
  assert.equal(model.countParams(), 6);
  assert.throws(
    () => dense(g.input({ shape: [3] })),
    refusal('bad-input', /"dense"/, /\[2, 2\]/, /\[3, 2\]/),
  );
  assert.throws(
    () => g.layer('Dense', { units: 1, weights: [[1], [1]] })(x),
    refusal('bad-weights', /kernel/),
  );
});

test('a failed call leaves the builder and the layer usable', async () => {
  const g = await createBuilder();
  const conv = g.layer('Conv1D', { filters: 1, kernelSize: 3 });
  assert.throws(() => conv(g.input({ shape: [2, 5] })), {
    name: 'KerasmError',
    message: /"conv1d"/,
  });
  assert.throws(() => g.layer('Wobble'), refusal('unsupported', /Wobble/));
  assert.throws(() => g.layer('Dense', { unit: 3 }), refusal('unsupported', /"unit"/));
  assert.throws(() => g.op('wobble', 1), refusal('unsupported', /Wobble/));
  const x = g.input({ shape: [4, 2] });
  assert.deepEqual(
    g
      .model({ inputs: x, outputs: conv(x) })
      .getWeights()
      .map(({ shape }) => shape),
    [[3, 2, 1], [1]],
  );
});

async function initial(className, config, shape, seed) {
  const g = await createBuilder({ seed });
  const layer = g.layer(className, config);
  layer(g.input({ shape }));
  return layer.getWeights().map(values);
}

const kernelFor = async (kernelInitializer, seed) =>
  (await initial('Dense', { units: 100, kernelInitializer }, [300], seed))[0];
const named = (class_name, config) => ({ class_name, config });

test('initializers are seeded', async () => {
  assert.deepEqual(await kernelFor(undefined, 1), await kernelFor(undefined, 1));
  assert.notDeepEqual(await kernelFor(undefined, 1), await kernelFor(undefined, 2));
  const own = named('HeNormal', { seed: 5 });
  assert.deepEqual(await kernelFor(own, 1), await kernelFor(own, 2));
  await assert.rejects(kernelFor('wobble'), refusal('unsupported', /"wobble"/, /kernel/));
});

test("initializers have Keras's distributions", async () => {
  const expected = [
    [undefined, 0, Math.sqrt(2 / 400)],
    ['glorot_normal', 0, Math.sqrt(2 / 400)],
    ['he_uniform', 0, Math.sqrt(2 / 300)],
    ['lecun_normal', 0, Math.sqrt(1 / 300)],
    [named('VarianceScaling', { scale: 3, mode: 'fan_out' }), 0, Math.sqrt(3 / 100)],
    [named('RandomNormal', { mean: 2, stddev: 0.5 }), 2, 0.5],
    [named('RandomUniform', { minval: 1, maxval: 2 }), 1.5, Math.sqrt(1 / 12)],
    ['truncated_normal', 0, 0.05 * 0.8796],
    [named('Constant', { value: 3 }), 3, 0],
  ];
  for (const [initializer, mean, deviation] of expected) {
    const kernel = await kernelFor(initializer);
    const average = (map) => kernel.reduce((sum, value) => sum + map(value), 0) / kernel.length;
    assert.ok(
      Math.abs(average((value) => value) - mean) <= 0.03 * deviation,
      JSON.stringify(initializer),
    );
    assert.ok(
      Math.abs(Math.sqrt(average((value) => (value - mean) ** 2)) - deviation) <= 0.02 * deviation,
    );
  }
});

test('an LSTM starts with orthogonal recurrence and an open forget gate', async () => {
  const [, recurrent, bias] = await initial('LSTM', { units: 2 }, [3, 1]);
  assert.deepEqual(bias, [0, 0, 1, 1, 0, 0, 0, 0]);
  const dot = (a, b) =>
    recurrent.slice(8 * a, 8 * a + 8).reduce((sum, v, at) => sum + v * recurrent[8 * b + at], 0);
  assertClose(floats([3], [dot(0, 0), dot(0, 1), dot(1, 1)]), floats([3], [1, 0, 1]));
});

test('ops take tensors, numbers, arrays and options', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [2] });
  const scaled = g.op('multiply', g.op('subtract', 1, x), Float32Array.of(1, 10));
  const joined = g.op('concatenate', [scaled, g.op('minimum', x, Infinity)], { axis: -1 });
  const model = g.model({
    inputs: x,
    outputs: [
      joined,
      g.op('cast', g.op('sum', x, { axis: 1, keepdims: true }), { dtype: 'int32' }),
    ],
  });
  const want = [
    floats([1, 4], [-1, -20, 2, 3]),
    { data: Int32Array.of(5), shape: [1, 1], dtype: 'int32' },
  ];
  assert.deepEqual(model.predict([[2, 3]]), want);
  assert.deepEqual((await reload(model)).predict([[2, 3]]), want);
});

test('wrappers take layers, and calls take keyword tensors', async () => {
  const g = await createBuilder();
  const [x, state] = [g.input({ shape: [3, 2] }), g.input({ shape: [4] })];
  const steps = g.layer('TimeDistributed', { layer: g.layer('Dense', { units: 2 }) })(x);
  const model = g.model({
    inputs: [x, state],
    outputs: g.layer('GRU', { units: 4 })(steps, { initialState: state }),
  });
  const run = (each, fill) =>
    each.predict([new Float32Array(6).fill(1), new Float32Array(4).fill(fill)]);
  assert.notDeepEqual(run(model, 0), run(model, 1));
  assertClose(run(await reload(model), 1), run(model, 1));
});

test("the builder's own models are layers that share their weights", async () => {
  const witness = await createBuilder();
  const before = liveBytes(witness);
  const g = await createBuilder();
  const x = g.input({ shape: [1] });
  const dense = g.layer('Dense', { units: 1, useBias: false, weights: [[2]] });
  const inner = g.model({ inputs: x, outputs: dense(x), name: 'inner' });
  const block = g.layer(inner);
  inner.dispose();
  const model = g.model({ inputs: x, outputs: dense(block(block(x))) });
  dense.setWeights([[3]]);
  g.dispose();
  assert.deepEqual(values(model.predict([[1]])), [27]);
  const copy = await reload(model);
  assert.deepEqual([copy.countParams(), ...values(copy.predict([[1]]))], [1, 27]);
  for (const each of [model, copy]) each.dispose();
  assert.ok(liveBytes(witness) <= before);
  assert.throws(() => g.input({ shape: [1] }), refusal('disposed'));
});

for (const name of ['sequential.k2', 'sequential.k3', 'nested.k2', 'nested.k3']) {
  test(`a new head goes on ${name}`, async () => {
    const { model: base, inputs, outputs } = await loadCase(name);
    const g = await createBuilder();
    const x = g.input({ shape: base.inputs[0].shape.slice(1) });
    const features = g.layer(base, { name: 'base' })(x);
    base.dispose();
    const model = g.model({
      inputs: x,
      outputs: [features, g.layer('Dense', { units: 4, name: 'head' })(features)],
    });
    assert.deepEqual(names(model.layers), ['input_layer', 'base', 'head']);
    assertClose(model.predict(inputs)[0], outputs);
    assertClose((await reload(model)).predict(inputs), model.predict(inputs));
    assert.doesNotMatch(JSON.stringify(model), /batch_input_shape|keras_version/);
  });
}

test('a built model refuses to save a layer that Keras 3 would read differently', async () => {
  const { model: old, inputs } = await loadCase('sequential.k2');
  const json = old.toJSON();
  json.config.layers.find(({ config }) => config.name === 'conv').config.activation =
    'hard_sigmoid';
  const base = await reload({ toJSON: () => json, getWeights: () => old.getWeights() });
  const wrap = async (inner) => {
    const g = await createBuilder();
    const x = g.input({ shape: [5, 5, 1] });
    return g.model({ inputs: x, outputs: g.layer(inner)(x) });
  };
  const model = await wrap(await wrap(base));
  assertClose(model.predict(inputs), base.predict(inputs));
  assert.throws(() => model.toJSON(), refusal('unsupported', /"conv"/, /hard_sigmoid/));
});

for (const [version, layer, reason] of [
  ['2.2.4', ['UpSampling2D', { size: [2, 2], interpolation: 'bilinear' }], /interpolates/],
  [
    '2.15.0',
    ['MultiHeadAttention', { num_heads: 1, key_dim: 1, attention_axes: [-3] }],
    /negative/,
  ],
]) {
  test(`a built model refuses to save ${layer[0]} of Keras ${version}`, async () => {
    const [className, options] = layer;
    const first = await createBuilder();
    const x = first.input({ shape: [2, 2, 1] });
    const y = first.layer(className, options)(className === 'UpSampling2D' ? x : [x, x]);
    const made = first.model({ inputs: x, outputs: y });
    const json = made.toJSON();
    json.config.layers[1].keras_version = version;
    const base = await reload({ toJSON: () => json, getWeights: () => made.getWeights() });
    const g = await createBuilder();
    const input = g.input({ shape: [2, 2, 1] });
    const model = g.model({ inputs: input, outputs: g.layer(base)(input) });
    assert.throws(() => model.toJSON(), refusal('unsupported', reason));
  });
}

test('maxMemory holds for a builder', async () => {
  const g = await createBuilder({ maxMemory: 1 << 20 });
  assert.throws(
    () => g.layer('Dense', { units: 1000 })(g.input({ shape: [1000] })),
    refusal('out-of-memory'),
  );
  assert.deepEqual(g.layer('Dense', { units: 2 })(g.input({ shape: [2] })).shape, [null, 2]);
});

test('failing each allocation of a build leaks nothing, and the step can be tried again', async () => {
  const witness = await createBuilder();
  const { model: base, inputs, outputs } = await loadCase('nested.k2');
  const { exports } = ownerOf(witness).engine;
  const before = liveBytes(witness);
  async function insist(step) {
    for (let countdown = 1; ; countdown++) {
      exports.km_fail_allocation(countdown);
      try {
        return await step();
      } catch (error) {
        refusal('out-of-memory')(error);
      } finally {
        exports.km_fail_allocation(0);
      }
    }
  }
  const g = await insist(createBuilder);
  const x = await insist(() => g.input({ shape: [3] }));
  const [body, head] = [
    await insist(() => g.layer(base)),
    await insist(() => g.layer('Dense', { units: 2 })),
  ];
  const features = await insist(() => body(x));
  const flag = await insist(() => g.variable(true));
  const y = await insist(() =>
    g.cond(
      flag,
      () => head(features),
      () => head(x),
    ),
  );
  const model = await insist(() => g.model({ inputs: x, outputs: [features, y] }));
  await insist(() => model.addLoss(y));
  const cut = await insist(() =>
    model.subModel({ outputs: [model.layers[1].getLayer('inner/norm'), ...model.outputs] }),
  );
  assertClose((await insist(() => cut.predict(inputs)))[1], outputs);
  assertClose((await insist(() => model.computeLosses(inputs))).losses, [model.predict(inputs)[1]]);
  for (const each of [g, model, cut]) each.dispose();
  assert.ok(liveBytes(witness) <= before);
});

test('an op is saved under the module and class that Keras gives it', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [2, 2, 3] });
  const expected = [
    ['add', [1], 'numpy.Add'],
    ['copy', [], 'numpy.Copy'],
    ['array', [{ dtype: 'int32' }], 'numpy.Array'],
    ['isin', [[1, 2]], 'numpy.IsIn'],
    ['stopGradient', [], 'core.StopGradient'],
    ['cast', [{ dtype: 'int32' }], 'core.Cast'],
    ['top_k', [{ k: 1 }], 'math.TopK'],
    ['rfft', [], 'math.RFFT'],
    ['swish', [], 'nn.Silu'],
    ['hardSwish', [], 'nn.HardSilu'],
    ['rms_normalization', [], 'nn.RMSNorm'],
    ['image.rgbToHsv', [], 'image.RGBToHSV'],
  ];
  for (const [name, args, path] of expected) {
    const model = g.model({ inputs: x, outputs: g.op(name, x, ...args) });
    const { module, class_name } = model.getConfig().layers.at(-1);
    assert.equal(`${module}.${class_name}`, `keras.src.ops.${path}`, name);
  }
});

test('an op of keras.ops.image goes by its dotted name', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [1, 2, 1] });
  const outputs = [g.op('image.resize', x, { size: [1, 4] }), g.op('image.resize', x, [1, 4])];
  const model = await reload(g.model({ inputs: x, outputs }));
  for (const y of model.predict([[[[0], [4]]]])) assert.deepEqual(values(y), [0, 1, 3, 4]);
});

test('attention takes its tensors one by one or as a list', async () => {
  const g = await createBuilder();
  const [x, y] = [2, 3].map((steps) => g.input({ shape: [steps, 2] }));
  const feed = [floats([1, 2, 2], [1, 2, -1, 0]), floats([1, 3, 2], [0, 1, 2, 0, -1, 3])];
  const causal = { useCausalMask: true };
  const layers = {
    MultiHeadAttention: { numHeads: 2, keyDim: 2 },
    GroupQueryAttention: { headDim: 2, numQueryHeads: 2, numKeyValueHeads: 1 },
    Attention: {},
    AdditiveAttention: {},
  };
  for (const [name, config] of Object.entries(layers)) {
    const attend = g.layer(name, config);
    const isListed = !Object.keys(config).length;
    const usual = isListed ? attend([x, y], causal) : attend(x, { value: y, ...causal });
    const others = [attend(x, y, causal), attend([x, y], causal), attend(x, y, y, causal)];
    const model = g.model({ inputs: [x, y], outputs: [usual, attend(x, y), ...others] });
    const [expected, seesAll, ...results] = model.predict(feed);
    for (const result of results) assertClose(result, expected);
    assert.notDeepEqual(values(seesAll), values(expected));
    const { args } = model.getConfig().layers.at(-1).inbound_nodes.at(-1);
    assert.equal(args.length, isListed ? 1 : 2, `${name} is saved as Keras calls it`);
  }
  assert.throws(() => g.layer('Add')(x, x), refusal('bad-argument', /layer\(\[a, b\]/));
});

test("a new STFTSpectrogram has Keras's kernels", async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [14, 1] });
  const spectrum = (options) =>
    g.layer('STFTSpectrogram', { mode: 'stft', frameLength: 6, ...options })(x);
  const outputs = [
    {},
    { window: 'hamming', periodic: true, scaling: 'spectrum' },
    { window: null },
    { window: 'blackman', scaling: null, fftLength: 16 },
  ].map(spectrum);
  const [run] = readCase('versions/new_spectrograms_3_15.k3').runs;
  assertClose(g.model({ inputs: x, outputs }).predict(run.inputs), run.outputs);
  assert.throws(() => spectrum({ window: 'kaiser' }), refusal('unsupported', /window/));
});
