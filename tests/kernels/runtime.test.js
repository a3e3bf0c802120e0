import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { allocationCount, liveBytes } from '../endurance/instances.js';
import { assertClose } from '../support/cases.js';

const DIGITS = fileURLToPath(new URL('../../web/models/digits.keras', import.meta.url));

function waves(...shape) {
  const length = shape.reduce((a, b) => a * b);
  return { data: Float32Array.from({ length }, (_, at) => Math.sin(at * at) ** 2), shape };
}

function rowOf({ data, shape, dtype }, row) {
  const width = data.length / shape[0];
  return { data: data.slice(row * width, (row + 1) * width), shape: [1, ...shape.slice(1)], dtype };
}

async function built(shape, build) {
  const g = await createBuilder({ seed: 1 });
  const inputs = g.input({ shape });
  return g.model({ inputs, outputs: build(g, inputs) });
}

test('a large batch runs in slices, in no more room than a batch of 16', async () => {
  const room = {};
  for (const batch of [16, 1001]) {
    const model = await loadModel(DIGITS);
    const images = waves(batch, 28, 28, 1);
    const before = liveBytes();
    const all = model.predict(images);
    room[batch] = liveBytes() - before;
    for (const row of [0, 15, batch - 1])
      assertClose(rowOf(all, row), model.predict(rowOf(images, row)));
    model.dispose();
  }
  assert(room[1001] <= room[16], `${room[1001]} bytes against ${room[16]}`);
});

const ACROSS_ROWS = {
  mean: [(g, x) => g.op('subtract', x, g.op('mean', x, { axis: 0 })), (row) => row - 19.5],
  flip: [(g, x) => g.op('flip', x, { axis: 0 }), (row) => 39 - row],
  cumsum: [(g, x) => g.op('cumsum', x, { axis: 0 }), (row) => (row * (row + 1)) / 2],
  softmax: [(g, x) => g.op('softmax', g.op('multiply', x, 0), { axis: 0 }), () => 1 / 40],
};
for (const [name, [build, expected]] of Object.entries(ACROSS_ROWS)) {
  test(`a batch is not sliced when rows meet in ${name}`, async () => {
    const model = await built([1, 1, 1], build);
    const rows = Float32Array.from({ length: 40 }, (_, row) => row);
    const shape = [40, 1, 1, 1];
    assertClose(model.predict({ data: rows, shape }), {
      data: rows.map(expected),
      shape,
      dtype: 'float32',
    });
  });
}

test('a batch is not sliced when its size is read from the data', async () => {
  const model = await built([1, 1, 1], (g, x) =>
    g.op('reshape', x, [g.op('cast', g.op('max', x), { dtype: 'int32' }), 1]),
  );
  const data = Float32Array.from({ length: 40 }, (_, row) => row + 1);
  const result = model.predict({ data, shape: [40, 1, 1, 1] });
  assert.deepEqual(result, { data, shape: [40, 1], dtype: 'float32' });
});

test('a failure in fused arithmetic names the layer that caused it', async () => {
  const model = await built([2], (g, x) =>
    g.op('add', g.op('floor_divide', 5, g.op('cast', x, { dtype: 'int32' })), 1),
  );
  assert.throws(() => model.predict([[1, 0]]), /"floor_divide".*divided by zero/);
});

test('a repeated prediction allocates nothing, and its result is a copy', async () => {
  const model = await loadModel(DIGITS);
  const first = model.predict(waves(1, 28, 28, 1));
  const kept = first.data.slice();
  const before = allocationCount();
  model.predict({ data: new Float32Array(784), shape: [1, 28, 28, 1] });
  assert.equal(allocationCount(), before);
  assert.deepEqual(first.data, kept);

  const batch = waves(40, 28, 28, 1);
  model.predict(batch);
  const afterNewShape = allocationCount();
  assert(afterNewShape > before);
  model.predict(batch);
  assert.equal(allocationCount(), afterNewShape);
});

test('packing leaves the weights as they were', async () => {
  const model = await loadModel(DIGITS);
  const weights = model.getWeights();
  model.predict(waves(2, 28, 28, 1));
  assert.deepEqual(model.getWeights(), weights);
});

test('subtracting a large mean is not reordered', async () => {
  const model = await built([2], (g, x) => g.op('multiply', g.op('add', x, -16_000_000), 0.3));
  assertClose(model.predict([[16_000_001, 16_000_010]]), {
    data: [0.3, 3],
    shape: [1, 2],
    dtype: 'float32',
  });
});

test('profile names the layers of each fused step', async () => {
  const model = await built([6, 6, 3], (g, x) => {
    const padded = g.layer('ZeroPadding2D', { name: 'pad' })(x);
    const filtered = g.layer('Conv2D', { filters: 3, kernelSize: 3, name: 'conv' })(padded);
    const summed = g.layer('Add', { name: 'add' })([
      x,
      g.layer('BatchNormalization', { name: 'norm' })(filtered),
    ]);
    return g.layer('MaxPooling2D', { name: 'pool' })(g.layer('ReLU', { name: 'relu' })(summed));
  });
  const [fused, pooled, ...others] = model.profile(waves(1, 6, 6, 3));
  assert.deepEqual([fused.kernel, pooled.kernel, others], ['convolution', 'pool', []]);
  assert.deepEqual(fused.layers.toSorted(), ['add', 'conv', 'norm', 'pad', 'relu']);
  assert.equal(fused.flops, 2 * 36 * 27 * 3);
  assert.equal(fused.gflopsPerSecond, fused.flops / fused.milliseconds / 1e6);
});

test('threads give the numbers that one thread gives', async () => {
  const [alone, shared] = [await loadModel(DIGITS), await loadModel(DIGITS, { threads: 2 })];
  assert.deepEqual([alone.threads, shared.threads], [1, 2]);
  const images = waves(13, 28, 28, 1);
  for (let turn = 0; turn < 50; turn++)
    assertClose(shared.predict(images), alone.predict(images), 1e-6);
  shared.dispose();
  await assert.rejects(loadModel(DIGITS, { threads: 0 }), { code: 'bad-argument' });
});

function inFreshNode(body) {
  const script = `import { loadModel } from 'kerasm';
    const workers = [];
    process.on('worker', (worker) => workers.push(worker));
    const model = await loadModel(${JSON.stringify(DIGITS)}, { threads: 3 });
    model.predict(new Float32Array(784));
    ${body}`;
  const cwd = fileURLToPath(new URL('.', import.meta.url));
  return execFileSync(process.execPath, ['--input-type=module', '-e', script], {
    cwd,
    encoding: 'utf8',
    timeout: 60_000,
  });
}

test('workers do not keep Node alive', () => {
  assert.equal(inFreshNode('console.log(model.threads);'), '3\n');
});

test('workers end on dispose', () => {
  const printed = inFreshNode(`model.dispose();
    await Promise.all(workers.map((worker) => new Promise((ended) => { worker.ref(); worker.on('exit', ended); })));
    console.log(workers.length);`);
  assert.equal(printed, '2\n');
});

test('two threads run the two directions of a recurrent layer as one step', async () => {
  const x = waves(3, 50, 8);
  const [alone, shared] = await Promise.all(
    [1, 2].map(async (threads) => {
      const g = await createBuilder({ seed: 1, threads });
      const both = (kind, config) => g.layer('Bidirectional', { layer: g.layer(kind, config) });
      const inputs = g.input({ shape: [50, 8] });
      const steps = both('GRU', { units: 33, returnSequences: true })(inputs);
      const model = g.model({ inputs, outputs: both('LSTM', { units: 20 })(steps) });
      const loops = model.profile(x).filter((step) => step.kernel === 'recurrence').length;
      const result = model.predict(x);
      for (const owner of [model, g]) owner.dispose();
      return { loops, result };
    }),
  );
  assert.deepEqual([alone.loops, shared.loops], [4, 2]);
  assertClose(shared.result, alone.result, 1e-6);
});
