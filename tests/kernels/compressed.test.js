// Products and lookups on compressed weights. The reference is the same model through floats, which
// the fixtures compare with Keras.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { bfloat16Weights, fillLevels, quantised } from '../../bench/encodings.js';
import { instances } from '../../bench/wasm-memory.js';
import { allocationCount, liveBytes } from '../endurance/instances.js';
import { ownerOf } from '../graph/support.js';
import { assertClose } from '../support/cases.js';
import { compiled, only } from '../support/modules.js';

const KM_PASS_LEVELS = 16;
const ROUNDING = 1e-5;

function waves(...shape) {
  const length = shape.reduce((a, b) => a * b);
  return { data: Float32Array.from({ length }, (_, at) => Math.sin(at * at)), shape };
}

const einsum = (equation, outputShape) => ['EinsumDense', { equation, outputShape }];
const reversible = (tieWeights) => [
  'ReversibleEmbedding',
  { inputDim: 667, outputDim: 531, tieWeights },
  { reverse: true },
];

/** An input's shape and a layer, for each way in which levels lie. No size is round. */
const LAYOUTS = {
  dense: [[531], 'Dense', { units: 667, activation: 'tanh', biasInitializer: 'random_normal' }],
  shallow: [[45], 'Dense', { units: 8203 }],
  narrow: [[40_001], 'Dense', { units: 9 }],
  'to heads': [[531], ...einsum('ac,cde->ade', [3, 223])],
  'from heads': [[3, 177], ...einsum('ade,dec->ac', [667])],
  'heads first': [[531], ...einsum('ad,ndh->anh', [3, 223])],
  transposed: [[531], ...einsum('ac,dc->ad', [667])],
  tied: [[531], ...reversible(true)],
  untied: [[531], ...reversible(false)],
};

async function built([shape, className, config, keywords], options) {
  const g = await createBuilder({ seed: 1 });
  const inputs = g.input({ shape });
  const outputs = g.layer(className, { ...config, ...options })(inputs, keywords);
  const model = g.model({ inputs, outputs });
  g.dispose();
  return model;
}

/** Makes a copy of `model`, and disposes of the original. */
async function copied(model, copy) {
  const result = await copy(model);
  model.dispose();
  return result;
}

const saved = (precision) => async (layout, options) =>
  copied(await built(layout), async (model) => loadModel(await model.save({ precision }), options));

const inBfloat16 = async (model) =>
  loadModel(model.toJSON(), { weights: await bfloat16Weights(model) });

const byKeras = (mode, config) => async (layout, options) =>
  copied(fillLevels(await built(layout, quantised(mode, config)), config?.block_size), (model) =>
    loadModel(model.toJSON(), { ...options, weights: model.getWeights() }),
  );

/** Before Keras 3.14, int4 was int8 with half as many bytes along the first summed axis. */
async function olderInt4(layout) {
  return copied(fillLevels(await built(layout, quantised('int8'))), (model) => {
    const text = JSON.stringify(model.toJSON()).replaceAll('int8_from', 'int4_from');
    const weights = model.getWeights();
    const kernel = weights.find(({ dtype }) => dtype === 'int8');
    const [labels, output] = (layout[2].equation ?? 'a,ab->b').split(',')[1].split('->');
    const axis = [...labels].findIndex((label) => !output.includes(label));
    const shape = kernel.shape.with(axis, Math.ceil(kernel.shape[axis] / 2));
    const data = kernel.data.slice(
      0,
      shape.reduce((a, b) => a * b),
    );
    const json = { ...JSON.parse(text), keras_version: '3.12.0' };
    return loadModel(json, { weights: weights.with(weights.indexOf(kernel), { data, shape }) });
  });
}

/** How to make each, and the layouts in which its scales change along a sum, so that it expands. */
const ENCODINGS = {
  float16: [saved('float16')],
  bfloat16: [async (layout) => copied(await built(layout), inBfloat16)],
  int8: [saved('int8'), ['transposed']],
  "Keras's int8": [byKeras('int8')],
  "Keras's int8 on float inputs": [byKeras('int8', {})],
  "Keras's int4": [byKeras('int4', {}), ['heads first', 'transposed']],
  "Keras's int4 in blocks": [byKeras('int4', { block_size: 48 }), ['heads first', 'transposed']],
  "Keras 3.12's int4": [olderInt4, [], ['tied', 'untied']],
};

function throughFloats(model, inputs) {
  const owner = ownerOf(model);
  owner.engine.call('km_session_disable_passes', owner.call('km_model_session'), KM_PASS_LEVELS);
  return inputs.map((x) => model.predict(x));
}

function assertAsFloats(model, inputs) {
  const results = inputs.map((x) => model.predict(x));
  assertClose(results, throughFloats(model, inputs), ROUNDING);
  model.dispose();
}

for (const [encoding, [make, expanded = [], skipped = []]] of Object.entries(ENCODINGS)) {
  for (const [name, layout] of Object.entries(LAYOUTS)) {
    if (skipped.includes(name)) continue;
    test(`${encoding}, ${name}`, async () => {
      const model = await make(layout);
      const counts = name === 'shallow' ? [1, 3, 9, 261] : [1, 3, 9, 33];
      const inputs = counts.map((rows) => waves(rows, ...layout[0]));
      const before = liveBytes();
      model.predict(inputs[0]);
      const grown = liveBytes() - before;
      assert.equal(grown > 1e6, expanded.includes(name), `it grew by ${grown} bytes`);
      assertAsFloats(model, inputs);
    });
  }

  test(`${encoding}, on rows of zeros, outliers, and extreme or missing numbers`, async () => {
    const changes = [
      (v) => Math.max(v, 0),
      () => 0,
      (v) => v * 1e-37,
      (v) => v * 1e30,
      (v, at) => (at === 7 ? 1e9 : v),
      (v, at) => (at === 530 ? Number.NaN : v),
      (v, at) => (at ? v : Number.POSITIVE_INFINITY),
    ];
    const inputs = changes.map((change) => waves(1, 531).data.map(change));
    assertAsFloats(await make([[531], 'Dense', { units: 40 }]), inputs);
  });
}

test('a huge input whose weights are zero leaves the others their digits', async () => {
  const model = await byKeras('int8', {})([[531], 'Dense', { units: 40 }]);
  const weights = model.getWeights();
  weights[0].data.fill(0, 0, 40);
  model.setWeights(weights);
  assertAsFloats(model, [waves(1, 531).data.fill(1e9, 0, 1)]);
});

test('the largest levels and inputs overflow no sum', async () => {
  for (const layout of [LAYOUTS.narrow, [[4000], ...einsum('ac,dc->ad', [5])]]) {
    const model = await byKeras('int8', {})(layout);
    const weights = model.getWeights();
    weights[0].data.fill(-128);
    model.setWeights(weights);
    assertAsFloats(model, [new Float32Array(layout[0][0]).fill(1)]);
  }
});

test('int4 blocks in any order are heeded', async () => {
  const model = await byKeras('int4', { block_size: 48 })(LAYOUTS.dense);
  model.predict(waves(1, 531));
  const weights = model.getWeights();
  weights.at(-1).data.reverse();
  model.setWeights(weights);
  assertAsFloats(model, [waves(1, 531)]);
});

test('getWeights gives what the core module reads, for every float16', async () => {
  const modelTopology = (
    await built([[256], 'Dense', { units: 256, useBias: false }], { name: 'd' })
  ).toJSON();
  const specs = [{ name: 'd/kernel', shape: [256, 256], dtype: 'float16' }];
  const json = { modelTopology, weightsManifest: [{ paths: ['all'], weights: specs }] };
  for (const limit of [0x5400, 0x5401, 0x7c00, 0x8000]) {
    const weights = Uint16Array.from(
      { length: 65536 },
      (_, at) => (at & 0x8000) + ((at & 0x7fff) % limit),
    );
    const [kept, expanded] = await Promise.all(
      ['full', 'core'].map((flavor) => loadModel(json, { weights, wasm: only(flavor) })),
    );
    assert.deepEqual(kept.getWeights(), expanded.getWeights());
    const x = waves(1, 256).data.map((v) => Math.max(v, 0) / 1000);
    assertClose(kept.predict(x), expanded.predict(x), ROUNDING);
  }
});

test('getWeights gives the bfloat16 numbers of the file', async () => {
  const source = await built(LAYOUTS.dense);
  const cut = new Int32Array(source.getWeights()[0].data.buffer).map((bits) => bits & ~0xffff);
  const model = await inBfloat16(source);
  assert.deepEqual(model.getWeights()[0].data, new Float32Array(cut.buffer));
});

for (const precision of ['float16', 'int8']) {
  test(`a ${precision} table serves lookups, its tied product and sub-models`, async () => {
    const g = await createBuilder({ seed: 1 });
    const inputs = g.input({ shape: [2], dtype: 'int32' });
    const table = g.layer('ReversibleEmbedding', { inputDim: 3001, outputDim: 301 });
    const rows = table(inputs);
    const source = g.model({ inputs, outputs: [rows, table(rows, { reverse: true })] });
    const model = await loadModel(await source.save({ precision }));
    const before = liveBytes();
    const results = model.predict([[3000, 0]]);
    const lookup = model.subModel({ outputs: model.outputs[0] });
    assertClose(lookup.predict([[3000, 0]]), results[0], 0);
    assert(liveBytes() - before < 5e5);
    assert.throws(() => model.predict([[3001, 0]]), /index 3001 is out of range/);

    const weights = model.getWeights();
    source.setWeights(weights);
    assertClose(results, source.predict([[3000, 0]]), ROUNDING);
    assert.deepEqual((await loadModel(await model.save())).getWeights(), weights);
    model.setWeights(weights.map(({ data }) => data.map((v) => -v)));
    assert.deepEqual(
      lookup.predict([[3000, 0]]).data,
      results[0].data.map((v) => -v),
    );
  });

  test(`${precision} convolutions and recurrent layers give what floats give`, async () => {
    for (const layout of [
      [[9, 9, 130], 'Conv2D', { filters: 130, kernelSize: 1 }],
      [[16, 16, 48], 'Conv2D', { filters: 48, kernelSize: 3 }],
      [[9, 64], 'Conv1D', { filters: 64, kernelSize: 5, strides: 2 }],
      [[5, 5, 48], 'Conv2DTranspose', { filters: 48, kernelSize: 3 }],
      [[4, 70], 'LSTM', { units: 70 }],
      [[4, 80], 'GRU', { units: 80, resetAfter: false }],
    ]) {
      const [model, floats] = [await saved(precision)(layout), await built(layout)];
      const weights = model.getWeights();
      floats.setWeights(weights);
      for (const x of [waves(1, ...layout[0]), waves(3, ...layout[0])])
        assertClose(model.predict(x), floats.predict(x), ROUNDING);
      assert.deepEqual(model.getWeights(), weights);
    }
  });
}

test('two threads give what one gives', async () => {
  for (const make of [saved('float16'), byKeras('int8'), byKeras('int4', { block_size: 48 })]) {
    for (const layout of [LAYOUTS.dense, LAYOUTS.tied, LAYOUTS['heads first']]) {
      const [one, two] = [await make(layout), await make(layout, { threads: 2 })];
      for (const x of [1, 5, 70].map((rows) => waves(rows, 531)))
        assertClose(two.predict(x), one.predict(x), ROUNDING);
      two.dispose();
    }
  }
});

test('a large Dense takes at most 1.3 times its file, at the peak', async () => {
  const layout = [[4096], 'Dense', { units: 2048 }];
  const floats = await built(layout);
  const files = [
    await floats.save({ precision: 'float16' }),
    await floats.save({ precision: 'int8' }),
    await (await built(layout, quantised('int8'))).save(),
    await fillLevels(await built(layout, quantised('int4', { block_size: 128 })), 128).save(),
  ];
  const x = waves(1, 4096);
  for (const file of files) {
    const model = await loadModel(file);
    model.predict(x);
    const allocations = allocationCount();
    model.predict(x);
    assert.equal(allocationCount(), allocations);
    const peak = instances.at(-1).exports.km_peak_bytes();
    assert(peak > 0.9 * file.length && peak < 1.3 * file.length, `${peak} of ${file.length}`);
    model.dispose();
  }
});

test('large 16-bit weights ask for the full module, and do without it', async () => {
  const fileOf = async (units) =>
    (await built([[531], 'Dense', { units }])).save({ precision: 'float16' });
  const [small, large] = [await fileOf(100), await fileOf(667)];
  const expected = (await loadModel(large)).predict(waves(1, 531));
  const core = compiled('core');
  const offers = [() => undefined, () => core, () => assert.fail(), () => new Uint8Array(8)];
  for (const offer of offers) {
    const asked = [];
    const wasm = (name) => {
      asked.push(name);
      return name.startsWith('kerasm-core') ? core : offer();
    };
    await loadModel(small, { wasm });
    assert.doesNotMatch(`${asked}`, /full/);
    assertClose((await loadModel(large, { wasm })).predict(waves(1, 531)), expected, ROUNDING);
    assert.match(`${asked}`, /full/);
  }
});

test('skipping the zeros of a ReLU changes no result, even with an infinite weight', async () => {
  const g = await createBuilder({ seed: 1 });
  for (const [depth, units] of [
    [131, 77],
    [2500, 450],
  ]) {
    const inputs = g.input({ shape: [depth] });
    const rectified = g.op('relu', g.layer('LayerNormalization', { axis: -1 })(inputs));
    const dense = g.layer('Dense', { units, activation: 'tanh', biasInitializer: 'random_normal' });
    const model = g.model({ inputs, outputs: dense(rectified) });
    for (const first of [1, Number.POSITIVE_INFINITY]) {
      const weights = model.getWeights();
      weights[2].data[0] = first;
      model.setWeights(weights);
      for (const threshold of [-0.99, 0, 0.6, 2]) {
        const row = waves(depth).data.map((v, at) => +(at > 0 && v > threshold));
        const [alone, twice] = [model.predict(row), model.predict(Float32Array.of(...row, ...row))];
        assertClose(
          alone,
          { ...twice, data: twice.data.slice(units), shape: [1, units] },
          ROUNDING,
        );
        assert.equal(Number.isNaN(alone.data[0]), first !== 1);
      }
    }
  }
});
