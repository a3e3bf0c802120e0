import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import {
  checkModel,
  containingScope,
  createBuilder,
  mapSubgraph,
  nodesOf,
  walkBackward,
} from 'kerasm/graph';
import { DIGITS_MODEL } from '../support/digits.js';

/** What `work` writes with console.warn. */
async function warningsOf(t, work) {
  const { mock } = t.mock.method(console, 'warn', () => {});
  await work();
  return mock.calls.map((call) => call.arguments[0]);
}

const load = async (options) => (await loadModel(DIGITS_MODEL, options)).dispose();

for (const [name, meant] of Object.entries({
  thread: 'threads',
  numThreads: 'threads',
  weight: 'weights',
  custom_objects: 'customObjects',
  progress: 'onProgress',
  max_memory: 'maxMemory',
  singal: 'signal',
  Exact: 'exact',
})) {
  test(`loadModel warns once of ${name}, and suggests ${meant}`, async (t) => {
    const warnings = await warningsOf(t, () => load({ [name]: 4 }).then(() => load({ [name]: 4 })));
    assert.deepEqual(warnings, [
      `kerasm: loadModel has no option "${name}". Did you mean "${meant}"?`,
    ]);
  });
}

test('lists the options where none is near', async (t) => {
  const [warning] = await warningsOf(t, () => load({ compile: false }));
  assert.match(warning, /no option "compile"\. It takes weights, python, /);
});

test('a path or an array in place of the options gets one warning', async (t) => {
  const warnings = await warningsOf(t, () => load('w.h5').then(() => load(new Uint8Array(99))));
  assert.deepEqual(warnings, ['kerasm: loadModel takes its options in an object.']);
});

test('known options, and none, are silent', async (t) => {
  const known = { threads: 1, maxMemory: 1e8, exact: false, onProgress() {}, signal: undefined };
  assert.deepEqual(await warningsOf(t, () => Promise.all([known, {}, null].map(load))), []);
});

test('checkModel and the topology queries warn too', async (t) => {
  const model = await loadModel(DIGITS_MODEL);
  const warnings = await warningsOf(t, async () => {
    assert.deepEqual(await checkModel(DIGITS_MODEL, { customObject: {} }), []);
    walkBackward(model.outputs, { stop_at: [] });
    mapSubgraph(model.outputs, { source: [] });
    containingScope(nodesOf(model)[0], { kinds: 'cond' });
  });
  assert.deepEqual(
    warnings.map((warning) => /mean "(\w+)"/.exec(warning)[1]),
    ['customObjects', 'stopAt', 'sources', 'kind'],
  );
});

test('predict, subModel and the builder warn too', async (t) => {
  const model = await loadModel(DIGITS_MODEL);
  const warnings = await warningsOf(t, async () => {
    model.predict(new Float32Array(784), { train: true });
    model.subModel({ input: 'edges', outputs: 'hidden' });
    (await createBuilder({ seeds: 1 })).variable([1], { dType: 'float32' });
  });
  assert.deepEqual(
    warnings.map((warning) => /mean "(\w+)"/.exec(warning)[1]),
    ['training', 'inputs', 'seed', 'dtype'],
  );
});
