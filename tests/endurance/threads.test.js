// The pool: its memory grows as one thread's does, and no worker's fate harms a result.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { setTimeout as pause } from 'node:timers/promises';
import threadsOfNode from 'node:worker_threads';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { sequential } from '../formats/fixtures.js';
import { ownerOf } from '../graph/support.js';
import { assertKerasScores, pixelsOf, ROOT } from '../support/digits.js';
import { eventually, HUNGRY, host, inputOf, limitHost, MB } from './memories.js';

const DIGITS = readFileSync(`${ROOT}/web/models/digits.keras`);
const ROWS = 16;
const images = Float32Array.from(Array.from({ length: ROWS }, (_, at) => pixelsOf(at)).flat());
const assertScores = (model) => assertKerasScores([...model.predict(images).data], { rows: ROWS });

const loadHungry = (options) => loadModel(HUNGRY[0], { ...HUNGRY[1], threads: 2, ...options });
const assertRuns = (model, rows) => assert.equal(model.predict(inputOf(rows)).data[0], 2 * rows);

const living = new Set();
process.on('worker', (worker) => {
  living.add(worker);
  worker.on('exit', () => living.delete(worker));
});
const allEnd = () => eventually(() => !living.size);

/** Gives the script of each new worker to `rewrite` first. */
function rewriteWorkers(t, rewrite) {
  const { Worker } = threadsOfNode;
  t.after(() => Object.assign(threadsOfNode, { Worker }));
  let count = 0;
  threadsOfNode.Worker = class extends Worker {
    constructor(source, options) {
      super(rewrite(source, count++), options);
    }
  };
}

test('a worker that has slept takes part again', async () => {
  const model = await loadModel(DIGITS, { threads: 2 });
  const joined = () => ownerOf(model).engine.exports.km_jobs_joined(1);
  for (let turn = 0; turn < 3; turn++) {
    await pause(100);
    const before = joined();
    await eventually(() => {
      assertScores(model);
      return joined() > before;
    });
  }
  model.dispose();
  await allEnd();
});

test('the reservation is small at first, and grows when a plan needs it', async (t) => {
  limitHost(t, {});
  const model = await loadHungry();
  assertRuns(model, 100);
  assert(host.reserved.length === 1 && host.reserved[0] < 300 * MB);
  const [first] = living;
  for (const rows of [300, 1, 100]) assertRuns(model, rows);
  await eventually(() => living.size === 1 && !living.has(first));
  assertRuns(model, 2);
  assert.equal(model.threads, 2);
  model.dispose();
  await allEnd();
});

test('it grows as far as the host allows, and then the model stays usable', async (t) => {
  limitHost(t, { mostShared: 512 * MB });
  const model = await loadHungry();
  assertRuns(model, 300);
  assert.throws(() => model.predict(inputOf(600)), { name: 'KerasmError', code: 'out-of-memory' });
  assertRuns(model, 5);
  model.dispose(); // while the next crew is starting
  await allEnd();
});

test('it grows for a custom layer that runs the model, and not past maxMemory', async (t) => {
  limitHost(t, {});
  const json = structuredClone(HUNGRY[0]);
  json.config.layers[1].config.activation = 'nest';
  let model;
  const nest = ({ data }) => {
    if (model && data.length === 7) assertRuns(model, 300);
    return data;
  };
  const options = { ...HUNGRY[1], threads: 2, customObjects: { nest }, maxMemory: 400 * MB };
  model = await loadModel(json, options);
  assert(host.reserved[0] < 300 * MB);
  assertRuns(model, 7);
  assert.throws(() => model.predict(inputOf(500)), /maxMemory/);
  model.dispose();
});

test('it grows for the weights of a builder', async () => {
  const g = await createBuilder({ threads: 2 });
  const x = g.input({ shape: [70_000] });
  const outputs = g.layer('Dense', { units: 1024, kernel_initializer: 'ones' })(x);
  const model = g.model({ inputs: x, outputs });
  const { data } = model.predict(new Float32Array(70_000).fill(1));
  assert.deepEqual(data, new Float32Array(1024).fill(70_000));
  model.dispose();
  g.dispose();
});

test('a call that may have written a state is not repeated', async () => {
  const g = await createBuilder({ threads: 2 });
  const image = g.input({ shape: [null, 1, 1] });
  const grown = g.layer('UpSampling2D', { size: [4, MB / 16] })(image);
  const hungry = g.model({ inputs: image, outputs: g.layer('GlobalMaxPooling2D')(grown) });
  let calls = 0;
  const call = ({ data }) => {
    calls++;
    hungry.predict(inputOf(300));
    return data;
  };
  const x = g.input({ shape: [1, 1], batchSize: 1 });
  const y = g.layer('SimpleRNN', { units: 1, stateful: true })(x);
  const model = g.model({
    inputs: x,
    outputs: g.layer({ call, outputShape: (shape) => shape })(y),
  });
  assert.throws(() => model.predict([[[1]]]), { code: 'out-of-memory' });
  assert.equal(calls, 1);
  assert.deepEqual(model.predict([[[1]]]).shape, [1, 1]);
  for (const each of [model, hungry, g]) each.dispose();
});

test('a host that refuses a shared memory gets one thread', async (t) => {
  limitHost(t, { mostShared: 0 });
  const model = await loadModel(DIGITS, { threads: 2 });
  assert.equal(model.threads, 1);
  assertScores(model);
});

test('when one worker cannot start, the others are ended', async (t) => {
  rewriteWorkers(t, (source, at) => (at === 1 ? 'throw 0' : source));
  const model = await loadModel(DIGITS, { threads: 4 });
  assert.equal(model.threads, 1);
  await allEnd();
  assertScores(model);
});

test('an abort does not wait for workers that never report', async (t) => {
  rewriteWorkers(t, () => 'setInterval(() => {}, 1000)');
  const stopper = new AbortController();
  const loading = loadModel(DIGITS, { threads: 3, signal: stopper.signal });
  await once(process, 'worker');
  stopper.abort();
  await assert.rejects(loading, { code: 'aborted' });
  await allEnd();
});

test('a load that fails leaves no worker', async () => {
  const json = sequential([1], [['NoSuchLayer', {}]]);
  await assert.rejects(loadModel(json, { threads: 3, weights: [] }), { code: 'unsupported' });
  await allEnd();
});

test('a worker that is ended between calls is not missed', async () => {
  const model = await loadModel(DIGITS, { threads: 3 });
  assertScores(model);
  await [...living][0].terminate();
  assertScores(model);
  model.dispose();
});

test('a worker that traps in a task fails that call, and no other', async (t) => {
  // With its stack outside the memory, a task traps at its first local array.
  rewriteWorkers(t, (source) =>
    source.replace('({ data })', '({ data: { ...data, stack: -16 } })'),
  );
  const model = await loadModel(DIGITS, { threads: 2 });
  const predictOften = () => {
    for (let turn = 0; turn < 10_000; turn++) assertScores(model);
  };
  assert.throws(predictOften, { name: 'KerasmError', code: 'host-failed', message: /thread/ });
  assertScores(model);
  model.dispose();
});
