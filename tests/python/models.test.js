// The models of models.py, as real Keras saved and ran them.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { loadModel } from 'kerasm';
import { liveBytes, names, planOf, randomFrom, refusal } from '../graph/support.js';
import { assertClose, CASES, readCase } from '../support/cases.js';

const python = fileURLToPath(new URL('models.py', import.meta.url));

async function loadSaved(name, options) {
  const { paths, runs } = readCase(`../source/${name}`);
  return { model: await loadModel(paths[0], { python, ...options }), runs };
}

for (const name of readdirSync(join(CASES, '../source'))) {
  const { files, paths, runs } = readCase(`../source/${name}`);
  for (const [at, { model: file, architecture }] of files.entries()) {
    test(`${name}/${file} gives Keras's outputs`, async () => {
      const model = await loadModel(paths[at], { python, architecture });
      for (const { inputs, outputs, trained } of runs) {
        assertClose(model.predict(inputs), outputs);
        if (trained) assertClose(model.predict(inputs, { training: true }), trained);
      }
      model.dispose();
    });
  }
}

for (const name of ['subclassed.k2', 'subclassed.k3']) {
  test(`the layers of ${name} are listed, tapped and timed`, async () => {
    const { model, runs } = await loadSaved(name);
    const { inputs, stem } = runs[0];
    const own = ['stem', 'block_0', 'block_1', 'norm', 'head'];
    assert.deepEqual(
      names(model.layers).filter((layer) => own.includes(layer)),
      own,
    );
    assert.equal(model.getLayer('head').getWeights().length, 2);
    assert.match(model.summary(), /block_1 .*Dense/);
    assertClose(model.subModel({ outputs: 'stem' }).predict(inputs), stem);
    assert(model.profile(inputs).length > 0);
  });
}

test('a traced model gives the same on two threads, and in slices', async () => {
  const { model } = await loadSaved('subclassed.k3');
  const { model: threaded } = await loadSaved('subclassed.k3', { threads: 2 });
  const { model: small } = await loadSaved('subclassed.k3', { maxMemory: 16 << 20 });
  const batch = randomFrom(1).tensor([4000, 64, 3]);
  const { scores } = model.predict(batch);
  assertClose(threaded.predict(batch).scores, scores);
  assertClose(small.predict(batch).scores, scores);
  threaded.dispose();
});

test('a branch on data is one plan, whichever side runs', async () => {
  const { model, runs } = await loadSaved('branches.k3');
  assert.match(planOf(model, runs[0].inputs.shape).join('\n'), /branch/);
});

test('the JSON of a model with custom layers loads again with the source', async () => {
  const { model, runs } = await loadSaved('transformer.k3');
  const copy = await loadModel(model.toJSON(), { python, weights: model.getWeights() });
  assertClose(copy.predict(runs[0].inputs), runs[0].outputs);
});

test('a layer that only Python describes has no JSON', async () => {
  const { paths, files } = readCase('../source/generator.k3');
  const model = await loadModel(paths[0], { python, architecture: files[0].architecture });
  assert.throws(() => model.toJSON(), refusal('unsupported', /"generating"/));
});

test('a model with no call is an error that says so', async () => {
  const { paths } = readCase('../source/generator.k3');
  const architecture = 'make_adversaries(), keras.Input((3,))';
  await assert.rejects(loadModel(paths[0], { python, architecture }), /Adversaries.*call/);
});

test('weights that do not fit the source are an error', async () => {
  const { paths } = readCase('../source/subclassed.k3');
  for (const depth of [1, 3]) {
    const architecture = `Residual(${depth}), keras.Input((None, 3))`;
    await assert.rejects(loadModel(paths[1], { python, architecture }), refusal('bad-weights'));
  }
});

test('loading, predicting and failing leave no memory behind', async () => {
  const { model: keeper } = await loadSaved('inherited.k3');
  const before = liveBytes(keeper);
  for (const name of ['transformer.k3', 'subclassed.k3', 'loops.k2']) {
    const { model, runs } = await loadSaved(name);
    model.predict(runs[0].inputs);
    model.dispose();
    await assert.rejects(loadSaved(name, { python: 'import os\n' }));
  }
  assert.equal(liveBytes(keeper), before);
});
