import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { KerasmError, loadModel as loadHere } from 'kerasm';
import { loadModel } from 'kerasm/worker';
import { modelConfig } from '../support/configs.js';
import { assertKerasScores, DIGITS_MODEL, pixelsOf, ROOT } from '../support/digits.js';
import { digitPng } from '../support/media.js';

const pixels = Float32Array.from(pixelsOf(0));
const assertPredicts = async (model) =>
  assertKerasScores((await model.predict(pixels)).data, { rows: 1 });
const failsWith = (code) => (error) => error instanceof KerasmError && error.code === code;

test('predictImage prepares a picture in the worker, and keeps its turn', async () => {
  const model = await loadModel(DIGITS_MODEL);
  const order = [];
  const calls = [
    model.predictImage(digitPng(0), { mode: 'unit' }),
    model.predictImage(Uint8Array.of(1)).catch((error) => error),
    model.countParams(),
    model.dispose(),
  ];
  const [scores, error] = await Promise.all(
    calls.map((call, at) => call.finally(() => order.push(at))),
  );
  assertKerasScores(scores.data, { rows: 1 });
  assert.equal(error.code, 'bad-input');
  assert.deepEqual(order, [0, 1, 2, 3]);
});

test('answers as a model on this thread does', async () => {
  const [model, here] = await Promise.all([loadModel(DIGITS_MODEL), loadHere(DIGITS_MODEL)]);
  await assertPredicts(model);
  assert.equal(pixels.length, 784, 'the input stays with the caller');
  assert.deepEqual(
    model.inputs.map(({ shape }) => shape),
    [[null, 28, 28, 1]],
  );
  assert.equal(model.getLayer('hidden').className, 'Dense');
  assert.deepEqual(
    model.layers.map(({ name }) => name),
    here.layers.map(({ name }) => name),
  );
  for (const method of ['summary', 'countParams', 'getConfig', 'toJSON', 'getWeights']) {
    assert.deepEqual(await model[method](), here[method]());
  }
  assert.deepEqual(await model.computeOutputShape([3, 28, 28, 1]), [3, 10]);
  assert.equal((await model.profile(pixels)).length, here.profile(pixels).length);
  await model.setWeights(
    here.getWeights().map((weight) => ({ ...weight, data: weight.data.fill(0) })),
  );
  assert.deepEqual([...(await model.predict(pixels)).data], Array(10).fill(Math.fround(0.1)));
  await model.dispose();
});

test('a sub-model outlives its parent, and calls made before dispose finish', async () => {
  const model = await loadModel(DIGITS_MODEL);
  const [cut, scores] = [model.subModel({ outputs: 'hidden' }), model.predict(pixels)];
  await Promise.all([model.dispose(), model.dispose()]);
  assertKerasScores((await scores).data, { rows: 1 });
  await assert.rejects(model.predict(pixels), failsWith('disposed'));
  assert.deepEqual((await (await cut).predict(pixels)).shape, [1, 32]);
  await (await cut).dispose();
});

test('errors are KerasmErrors, and the model still works', async () => {
  await assert.rejects(loadModel(new Uint8Array(64)), failsWith('bad-file'));
  await assert.rejects(loadModel(DIGITS_MODEL, { customObjects: {} }), /URL of a module/);
  const model = await loadModel(DIGITS_MODEL);
  await assert.rejects(model.predict(new Float32Array(5)), failsWith('bad-input'));
  await assert.rejects(
    model.predict(() => {}),
    failsWith('bad-argument'),
  );
  await assert.rejects(model.subModel({ outputs: 'nothing' }), /nothing/);
  await assertPredicts(model);
  await model.dispose();
});

test('takes every kind of source, and reports progress', async () => {
  const bytes = readFileSync(DIGITS_MODEL);
  const files = [new File([bytes], 'digits.keras'), new File(['notes'], 'notes.txt')];
  for (const source of [
    pathToFileURL(DIGITS_MODEL),
    bytes,
    new Blob([bytes]),
    files,
    new Response(bytes),
  ]) {
    const reports = [];
    const model = await loadModel(source, { onProgress: (report) => reports.push(report) });
    await assertPredicts(model);
    assert.deepEqual(reports.at(-1), { loaded: bytes.length, total: bytes.length });
    await model.dispose();
  }
});

test('asks the caller for wasm, and imports customObjects', async () => {
  const asked = [];
  const config = modelConfig({ shape: [2], through: [['Activation', { activation: 'twice' }]] });
  const module = 'export default { twice: (x) => ({ ...x, data: x.data.map((v) => 2 * v) }) }';
  const model = await loadModel(config, {
    customObjects: `data:text/javascript,${module}`,
    wasm: (name) => asked.push(name) && new URL(import.meta.resolve(`kerasm/wasm/${name}`)),
  });
  assert.deepEqual([...(await model.predict([[1, 2]])).data], [2, 4]);
  assert.match(asked[0], /^kerasm-full/);
  await model.dispose();
});

test('a load can be aborted, before it starts or while it runs', async () => {
  await assert.rejects(
    loadModel(DIGITS_MODEL, { signal: AbortSignal.abort() }),
    failsWith('aborted'),
  );
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  await assert.rejects(loadModel(DIGITS_MODEL, options), failsWith('aborted'));
  const requestInit = { signal: AbortSignal.abort() };
  await assert.rejects(loadModel(DIGITS_MODEL, { requestInit }), failsWith('aborted'));
});

test('customObjects must be the default export, and an object', async () => {
  for (const module of ['export const relu = (x) => x', 'export default (x) => x']) {
    await assert.rejects(
      loadModel(DIGITS_MODEL, { customObjects: `data:text/javascript,${module}` }),
      { code: 'bad-argument', message: /needs an object as its default export/ },
    );
  }
});

test('an unknown option is a warning where the caller sees it', async (t) => {
  const { mock } = t.mock.method(console, 'warn', () => {});
  await (await loadModel(DIGITS_MODEL, { thread: 4, onProgress() {} })).terminate();
  assert.deepEqual(
    mock.calls.map((call) => call.arguments),
    [['kerasm: loadModel has no option "thread". Did you mean "threads"?']],
  );
});

/** A copy of `values` in the middle of 16 MB. */
function inLargeBuffer(values) {
  const view = new values.constructor(new ArrayBuffer(16 << 20), 4096, values.length);
  view.set(values);
  return view;
}

/** The sizes of the buffers that a message would clone or move. */
function bufferSizes(item) {
  if (ArrayBuffer.isView(item)) return [item.buffer.byteLength];
  return item && typeof item === 'object' ? Object.values(item).flatMap(bufferSizes) : [];
}

test('a subarray is posted without the rest of its buffer', async (t) => {
  const sizes = [];
  const { postMessage } = Worker.prototype;
  t.mock.method(Worker.prototype, 'postMessage', function (message, moved) {
    sizes.push(...bufferSizes(message));
    postMessage.call(this, message, moved);
  });
  const within = (path) => inLargeBuffer(new Uint8Array(readFileSync(path)));
  const { buffer, byteOffset, length } = within(DIGITS_MODEL);
  const model = await loadModel(Buffer.from(buffer, byteOffset, length), {
    wasm: (name) => within(new URL(import.meta.resolve(`kerasm/wasm/${name}`))),
  });
  const weights = (await model.getWeights()).map(({ data, shape }) => ({
    data: inLargeBuffer(data),
    shape,
  }));
  await model.setWeights(weights);
  const copy = await loadModel(await model.toJSON(), { weights });
  const data = inLargeBuffer(pixels);
  const tensor = { data, shape: [1, 28, 28, 1] };
  for (const input of [data, tensor, { pixels: tensor }]) {
    assertKerasScores((await copy.predict(input)).data, { rows: 1 });
  }
  await Promise.all([model.dispose(), copy.dispose()]);
  assert.deepEqual(data, pixels, 'the input stays with the caller');
  assert.equal(sizes.length, 2 + 2 * weights.length + 3);
  assert(Math.max(...sizes) < 4 << 20, String(sizes));
});

test('a worker that dies fails its calls', async () => {
  const config = modelConfig({ shape: [1], through: [['Activation', { activation: 'quit' }]] });
  const customObjects =
    'data:text/javascript,export default { quit: (x) => (x.data[0] && process.exit(3)) || x }';
  const model = await loadModel(config, { customObjects });
  await assert.rejects(model.predict([[1]]), failsWith('worker'));
  await assert.rejects(model.countParams(), /code 3/);
  await model.dispose();
});

test('keeps Node alive only while a call is under way', () => {
  const script = `import { loadModel } from 'kerasm/worker';
    globalThis.model = await loadModel(process.argv[1]);
    model.predict(new Float32Array(784)).then(({ shape }) => console.log(String(shape)));`;
  const args = ['--input-type=module', '-e', script, DIGITS_MODEL];
  assert.equal(
    String(execFileSync(process.execPath, args, { cwd: ROOT, timeout: 60_000 })),
    '1,10\n',
  );
});
