// kerasm/webgpu in Chromium, on its software adapter. One page serves all, so pipelines are shared.
import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { after, before, test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { loadModel } from 'kerasm/webgpu';
import { fillLevels, quantised } from '../../bench/encodings.js';
import { randomSource } from '../kernels/trials.js';
import { launchChromium, serve } from '../support/browser.js';
import { assertClose, CASES, readCase } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { ROOT } from '../support/digits.js';
import { SCALED, SCRIPT } from '../support/python.js';
import { PRIMITIVES } from './primitives.js';

/** How many of the saved cases to run. A number past their count runs them all. */
const SAMPLE = Number(process.env.WEBGPU_CASES ?? 24);

let browser, page, site;

before(async () => {
  const blank = (_, response) => response.setHeader('Content-Type', 'text/html').end('<p>');
  site = await serve(ROOT, { routes: { '/blank': blank } });
  browser = await launchChromium(['--enable-unsafe-webgpu']);
  page = await browser.newPage();
  await page.goto(`${site.url}/blank`);
});

after(async () => {
  await browser?.close();
  site.close();
});

const inPage = (name, ...args) =>
  page.evaluate(
    async (job) => (await import('/tests/webgpu/scenarios.js'))[job.name](...job.args),
    { name, args },
  );

test('without WebGPU, as in Node, it runs on wasm unless told not to', async () => {
  const config = modelConfig({ shape: [2], through: [['ReLU']] });
  const model = await loadModel(config);
  assert.equal(model.backend, 'wasm');
  assert.deepEqual([...(await model.predict([[-1, 2]])).data], [0, 2]);
  await model.dispose();
  await assert.rejects(loadModel(config, { backend: 'webgpu' }), {
    code: 'gpu',
    message: /no WebGPU/,
  });
  await assert.rejects(loadModel(config, { backend: 'cuda' }), { code: 'bad-argument' });
});

for (const backend of ['auto', 'wasm']) {
  test(`'${backend}' leaves a software adapter alone, and fetches no gpu module`, async () => {
    assert.deepEqual(await inPage('automatic', backend), { backend: 'wasm', counts: {} });
    assert(!site.requests.some((path) => path.includes('kerasm-gpu')));
  });
}

for (const name of Object.keys(PRIMITIVES)) {
  test(`the device agrees with the CPU on ${name}`, async () => {
    const { submit, dispatchWorkgroups } = await inPage('primitive', name);
    assert.equal(submit, 1);
    assert(dispatchWorkgroups >= 1);
  });
}

const names = readdirSync(CASES, { recursive: true })
  .filter((path) => path.endsWith('case.json'))
  .map(dirname)
  .sort();
const { between, tensor } = randomSource(17);
for (let count = 0; count < SAMPLE && names.length; count++) {
  const [name] = names.splice(between(0, names.length - 1), 1);
  test(`the case ${name}`, async () => {
    const {
      paths: [path],
      runs,
      tolerance,
      training,
    } = readCase(name);
    // A TensorFlow.js model finds its other files for itself.
    const within = statSync(path).isDirectory() ? readdirSync(path, { recursive: true }) : [''];
    const files = within
      .map((file) => join(path, file))
      .filter((file) => statSync(file).isFile())
      .map((file) => `/${relative(ROOT, file)}`);
    const inputs = runs.map((run) => run.inputs);
    const results = await inPage('savedCase', { files, inputs, training });
    for (const [at, { outputs }] of runs.entries()) assertClose(results[at], outputs, tolerance);
  });
}

test('a repeated prediction is one upload, submission and read-back, and weights go up once', async () => {
  const { first, again, otherBatch, ofPart, backends, left } = await inPage('repeating');
  assert(first.uploaded > 4 * 64 * 256);
  assert.deepEqual(again.counts, { writeBuffer: 1, dispatchWorkgroups: 2, submit: 1, mapAsync: 1 });
  assert.equal(again.uploaded, 4 * 64);
  for (const { counts, uploaded } of [otherBatch, ofPart]) {
    assert.equal(counts.createComputePipelineAsync, undefined);
    assert(uploaded < 2000, `${uploaded} bytes`);
  }
  assert.deepEqual(backends, ['webgpu', 'webgpu']);
  assert.equal(left, 0);
});

test('calls that overlap keep their order and their own inputs', async () => {
  assert.equal((await inPage('overlappingCalls')).code, 'disposed');
});

test('terminate fails what is pending, and frees the device', async () => {
  const { code, left } = await inPage('terminating');
  assert.deepEqual({ code, left }, { code: 'aborted', left: 0 });
});

test('an index out of range and other bad inputs give the errors of the CPU', async () => {
  const errors = await inPage('badInputs');
  assert.match(errors[0][0].message, /index 9 is out of range/);
  for (const [gpu, cpu] of errors) {
    assert.equal(gpu.code, 'bad-input');
    assert.deepEqual(gpu, cpu);
  }
});

test('a slice out of range and a division by zero are errors too', async () => {
  const [slicing, dividing] = await inPage('badIntegers');
  assert.match(slicing.message, /cannot take 2 entries from position 3/);
  assert.match(dividing.message, /divided by zero/);
});

test('a host step splits a plan', async () => {
  assert.equal((await inPage('hostStepBetween')).submit, 2);
});

test('stateful layers carry their states, and still take one submission', async () => {
  assert.equal((await inPage('states')).submit, 1);
});

test('Python source and layers in JavaScript run', async () => {
  assert.deepEqual(await inPage('ownCode', SCALED, SCRIPT), [
    [3, 6],
    [3, 6],
  ]);
});

for (const [precision, bytes] of [
  ['float16', 2],
  ['int8', 1],
]) {
  test(`${precision} weights go to the device as they are`, async () => {
    assert((await inPage('compressed', precision)) < 2 * 65536 * bytes + 8192);
  });
}

const heads = { equation: 'ac,cde->ade', outputShape: [3, 61] };
const table = (tieWeights) => ({ inputDim: 183, outputDim: 131, tieWeights });
for (const [mode, config, className, options, keywords] of [
  ['int8', undefined, 'Dense', { units: 183 }],
  ['int8', {}, 'EinsumDense', { ...heads, equation: 'ad,ndh->anh' }],
  ['int4', {}, 'EinsumDense', heads],
  ['int4', { block_size: 48 }, 'Dense', { units: 183 }],
  ['int4', { block_size: 48 }, 'ReversibleEmbedding', table(true), { reverse: true }],
  ['int4', {}, 'ReversibleEmbedding', table(false), { reverse: true }],
]) {
  test(`Keras's ${mode} stays compressed in ${className} ${JSON.stringify(options)}`, async () => {
    const g = await createBuilder();
    const inputs = g.input({ shape: [131] });
    const layer = g.layer(className, { ...options, ...quantised(mode, config) });
    const model = fillLevels(
      g.model({ inputs, outputs: layer(inputs, keywords) }),
      config?.block_size,
    );
    const x = tensor(2, 131);
    const { result, uploaded } = await inPage('predictWith', model.toJSON(), model.getWeights(), x);
    assertClose(result, model.predict(x));
    assert(uploaded < 131 * 183 * (mode === 'int8' ? 1 : 0.5) + 8192, `${uploaded} bytes`);
    model.dispose();
    g.dispose();
  });
}

test('a batch is one submission, unless it must go in slices to fit', async () => {
  assert.equal((await inPage('batch', 40, 4)).submit, 1);
  assert.equal((await inPage('batch', 67, 1024)).submit, 5);
});

for (const options of [
  { mode: 'tf' },
  { fit: 'crop', mode: 'caffe', antialias: true },
  { fit: 'pad', interpolation: 'bicubic' },
]) {
  test(`a frame goes straight to the device with ${JSON.stringify(options)}`, async () => {
    const [, { counts }] = await inPage('frames', options);
    assert.deepEqual(counts, {
      copyExternalImageToTexture: 1,
      dispatchWorkgroups: 2,
      submit: 1,
      mapAsync: 1,
    });
  });
}

test("'auto' times both while it loads, and keeps the faster", async () => {
  assert.deepEqual(await inPage('contest', 1), { backend: 'webgpu', submissions: 1 });
  assert.deepEqual(await inPage('contest', 11), { backend: 'wasm', submissions: 0 });
});

test("'auto' times a stateful model on the caller's own calls", async () => {
  assert.deepEqual(await inPage('statefulContest'), [
    'webgpu',
    'wasm',
    'webgpu',
    'webgpu',
    'webgpu',
  ]);
});

// From here on each test loses the device, and with it the pipelines.

for (const [kind, code] of [
  ['exhausted', 'out-of-memory'],
  ['lost', 'gpu'],
]) {
  test(`a device that is ${kind} is an error for 'webgpu', and 'auto' returns to wasm`, async () => {
    assert.deepEqual(await inPage('mishap', kind, 'webgpu'), {
      before: 'webgpu',
      code,
      after: 'webgpu',
    });
    assert.deepEqual(await inPage('mishap', kind, 'auto'), {
      before: 'webgpu',
      code: 'no error',
      after: 'wasm',
    });
  });
}

test('tensors that no binding holds are split, and a step with too many parts runs on the CPU', async () => {
  const split = await inPage('withSmallBindings', [13, 100], 28);
  assert.equal(split.dispatchWorkgroups, 2);
  assert(split.largestBuffer <= 8192);
  assert.equal((await inPage('withSmallBindings', [13, 100], 201)).dispatchWorkgroups, 1);
});

test("without an adapter 'auto' runs on wasm, and 'webgpu' says why it cannot", async () => {
  await inPage('automatic', 'webgpu');
  const { backend, error } = await inPage('withoutAdapter');
  assert.equal(backend, 'wasm');
  assert.deepEqual([error.name, error.code], ['KerasmError', 'gpu']);
  assert.match(error.message, /no WebGPU adapter/);
});
