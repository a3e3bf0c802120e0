// Fails each allocation in turn: the result is an error, no leak, and a model that is still right.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { caseOf, pathOf } from '../formats/fixtures.js';
import { assertClose, CASES, readCase } from '../support/cases.js';
import { failAllocation, liveBytes } from './instances.js';

/** Runs `work` with its first allocation failing, then its second, until it succeeds. */
async function failEach(work, afterFailure) {
  for (let countdown = 1; ; countdown++) {
    failAllocation(countdown);
    try {
      const result = await work();
      assert(countdown > 1, 'nothing was allocated');
      return result;
    } catch (error) {
      if (error.name !== 'KerasmError' || error.code !== 'out-of-memory') throw error;
    } finally {
      failAllocation(0);
    }
    afterFailure?.(countdown);
  }
}

async function checkModel(path, options, { runs, tolerance, training }) {
  (await loadModel(path, options)).dispose(); // starts the instance that it needs
  const before = liveBytes();
  const model = await failEach(
    () => loadModel(path, options),
    (countdown) => assert.equal(liveBytes(), before, `failing allocation ${countdown} leaks`),
  );
  try {
    for (const [turn, { inputs, outputs }] of runs.entries()) {
      const predict = () => model.predict(inputs, { training });
      assertClose(turn ? predict() : await failEach(predict), outputs, tolerance);
    }
    await failEach(() => [model.isGraph || model.toJSON(), model.summary(), model.getWeights()]);
  } finally {
    model.dispose();
  }
  assert.equal(liveBytes(), before);
}

for (const folder of ['small.k3', 'small.k2', 'adapted.k2']) {
  const spec = caseOf(folder);
  // Each try inflates every chunk again, so one compressed HDF5 file is enough.
  for (const { model, weights } of spec.files.filter((file) => file.model !== 'gzip.h5')) {
    const options = weights && { weights: pathOf(`${folder}/${weights}`) };
    test(`loading and predicting: ${folder}/${model} ${weights ?? ''}`, () =>
      checkModel(pathOf(`${folder}/${model}`), options, spec));
  }
}

// EVERY_CASE=1 takes all the layers' fixtures, and not a sample.
const names = readdirSync(CASES, { recursive: true }).filter((path) => /\.(k|tf)\d+$/.test(path));
for (const name of names.sort().filter((_, at) => process.env.EVERY_CASE || at % 10 === 0)) {
  const spec = readCase(name);
  test(`loading and predicting: ${name}`, () => checkModel(spec.paths[0], {}, spec));
}

test('cutting, and setting weights', async () => {
  const [{ inputs, outputs }] = caseOf('small.k3').runs;
  const before = liveBytes();
  const model = await loadModel(pathOf('small.k3/model.keras'));
  const check = () => assertClose(model.predict(inputs), outputs);
  const cut = await failEach(() => model.subModel({ outputs: 'last' }), check);
  assertClose(await failEach(() => cut.predict(inputs), check), outputs);
  await failEach(() => model.setWeights(model.getWeights()), check);
  check();
  cut.dispose();
  model.dispose();
  assert.equal(liveBytes(), before);
});

test('building', async () => {
  const [{ inputs, outputs }] = caseOf('small.k3').runs;
  const before = liveBytes();
  const base = await loadModel(pathOf('small.k3/model.keras'));
  const identity = [Float32Array.of(1, 0, 0, 1)];
  const build = async () => {
    const builder = await createBuilder();
    try {
      const x = builder.input({ shape: [3] });
      const head = builder.layer('Dense', { units: 2, useBias: false, weights: identity });
      return builder.model({ inputs: x, outputs: head(builder.layer(base)(x)) });
    } finally {
      builder.dispose();
    }
  };
  const built = await failEach(build, () => assertClose(base.predict(inputs), outputs));
  assertClose(await failEach(() => built.predict(inputs)), outputs);
  built.dispose();
  base.dispose();
  assert.equal(liveBytes(), before);
});
