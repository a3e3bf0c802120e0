// What each module holds, and that it needs no other for that.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { loadModel } from 'kerasm';
import { assertClose, CASES, readCase } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { DIGITS_MODEL } from '../support/digits.js';
import { contentsOf, only } from '../support/modules.js';
import { SCALED, SCRIPT } from '../support/python.js';

const caseNames = readdirSync(CASES, { recursive: true })
  .filter((path) => path.endsWith('case.json'))
  .map(dirname);

/** Gzipped bytes. tests/package/size.test.js checks the first fetch as a whole. */
const BUDGETS = { core: 97_000, full: 325_000, graph: 365_000, python: 440_000, threads: 440_000 };

for (const [flavor, budget] of Object.entries(BUDGETS)) {
  test(`the ${flavor} module is within ${budget} bytes`, () => {
    for (const name of [`kerasm-${flavor}.wasm`, `kerasm-${flavor}-relaxed.wasm`]) {
      const bytes = readFileSync(new URL(`../../js/dist/${name}`, import.meta.url));
      const { length } = gzipSync(bytes, { level: 9 });
      assert(length <= budget, `${name} has ${length} bytes`);
    }
  });
}

test('the core module holds the layers that most models bring', async () => {
  const held = (await contentsOf('core')).layers.flatMap(({ classes }) => classes);
  const wanted = `SimpleRNN GRU LSTM RNN Bidirectional TimeDistributed Embedding Conv1DTranspose
    Conv2DTranspose Resizing RandomFlip RandomRotation RandomZoom RandomContrast GaussianNoise
    GaussianDropout`.split(/\s+/);
  for (const name of wanted) assert(held.includes(name), name);
});

/** Each way of using a model, from the model and its inputs to something to compare. */
const USES = {
  training: (model, x) => model.predict(x, { training: true }),
  masks: (model, x) => model.computeMask(x),
  losses: (model, x) => model.computeLosses(x),
  subModel: (model, x) => model.subModel({ outputs: model.layers.at(-1) }).predict(x),
  toJSON: (model) => model.toJSON(),
  summary: (model) => model.summary(),
};

function outcome(use, ...args) {
  try {
    return use(...args);
  } catch (error) {
    assert.equal(error.name, 'KerasmError', error.stack);
    return `${error.code}: ${error.message}`;
  }
}

// The loader can only change modules while it loads.
test('whatever the core module loads, it runs in every way that the full one does', async () => {
  const [core, full] = [only('core'), only('full')];
  let ran = 0;
  for (const name of caseNames) {
    const { paths, runs, tolerance, training } = readCase(name);
    const model = await loadModel(paths[0], { wasm: core }).catch((error) => {
      assert.match(error.message, /kerasm-(full|graph)\.wasm/, name);
    });
    if (!model) continue;
    const twin = await loadModel(paths[0], { wasm: full });
    const [{ inputs, outputs }] = runs;
    for (const each of [model, twin]) {
      assertClose(each.predict(inputs, { training }), outputs, tolerance, name);
    }
    for (const [way, use] of Object.entries(USES)) {
      const [got, want] = [model, twin].map((each) => outcome(use, each, inputs));
      // The full module has more kernels, and they add in other orders.
      const isComputed = ['training', 'subModel'].includes(way) && typeof want !== 'string';
      if (isComputed) assertClose(got, want, 1e-6, `${name}: ${way}`);
      else assert.deepEqual(got, want, `${name}: ${way}`);
    }
    model.dispose();
    twin.dispose();
    ran++;
  }
  assert(ran > 50, `only ${ran} cases ran`);
});

test('a faulty file gets its message from the full module, and its code without that', async () => {
  const [core, full] = [only('core'), only('full')];
  const wasm = (name) => core(name) ?? full(name);
  const whole = readFileSync(DIGITS_MODEL);
  const misspelt = modelConfig({ shape: [1], through: [['Flatten', { oder: 1 }]] });
  for (const [source, code, message] of [
    [whole.subarray(0, 1000), 'bad-file', /is truncated/],
    [Buffer.from('<!doctype html>'), 'bad-file', /an HTML or XML page/],
    [misspelt, 'unsupported', /unknown option "oder"/],
  ]) {
    await assert.rejects(loadModel(source, { wasm }), { code, message });
    await assert.rejects(loadModel(source, { wasm: core }), { code, message: /kerasm-full/ });
  }
});

test('the core module saves the version of a layer that it cannot upgrade', async () => {
  const json = modelConfig({
    shape: [1],
    through: [['Activation', { activation: 'hard_sigmoid' }]],
  });
  json.keras_version = '3.15.0';
  json.config.layers[1].keras_version = '2.15.0';
  const wasm = only('core');
  const copy = await loadModel((await loadModel(json, { wasm })).toJSON(), { wasm });
  assert.equal(copy.predict([[1]]).data[0], Math.fround(0.7)); // Keras 3's slope gives 2/3
});

test('the full module alone runs every Keras case, and the graph module every graph', async () => {
  const [full, graph] = [only('full'), only('graph')];
  for (const name of caseNames) {
    const wasm = name.startsWith('graph-') ? graph : full;
    const { paths, runs, tolerance, training } = readCase(name);
    const model = await loadModel(paths[0], { wasm });
    assertClose(model.predict(runs[0].inputs, { training }), runs[0].outputs, tolerance, name);
    model.dispose();
  }
});

test('a wide image of few channels takes the full module where there is one', async () => {
  const [core, full] = [only('core'), only('full')];
  const layer = ['DepthwiseConv2D', { kernel_size: [1, 1], use_bias: false }];
  const weights = [Float32Array.of(3)];
  for (const [width, offersFull, wanted] of [
    [128, true, 'full'],
    [128, false, 'core'],
    [28, true, 'core'],
  ]) {
    let last;
    const wasm = (name) => {
      const module = core(name) ?? (offersFull ? full(name) : undefined);
      if (module) last = name;
      return module;
    };
    const model = await loadModel(modelConfig({ shape: [1, width, 1], through: [layer] }), {
      wasm,
      weights,
    });
    assert.equal(last, `kerasm-${wanted}.wasm`);
    assert.deepEqual(
      model.predict(new Float32Array(20 * width).fill(2)).data,
      new Float32Array(20 * width).fill(6),
    );
  }
});

test('only a model with `python` asks for the python module', async () => {
  const asked = [];
  const full = only('full');
  const wasm = (name) => {
    asked.push(name);
    return full(name);
  };
  (await loadModel(modelConfig({ shape: [1] }), { wasm, customObjects: {} })).dispose();
  assert(!asked.some((name) => name.includes('python')));
  await assert.rejects(loadModel(SCALED, { python: SCRIPT, wasm }), {
    code: 'wasm',
    message: /gave nothing for kerasm-python\.wasm/,
  });
  const model = await loadModel(SCALED, { python: SCRIPT, wasm: only('python') });
  assert.deepEqual([...model.predict([[1, 2]]).data], [3, 6]);
  model.dispose();
});
