// The `python` and `architecture` options, in a worker and in checkModel.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { loadModel as loadHere } from 'kerasm';
import { checkModel } from 'kerasm/graph';
import { loadModel } from 'kerasm/worker';
import { BUILDER, HELPERS, MAIN, NOTEBOOK, SCALED, SCRIPT, WEIGHTS } from '../support/python.js';

test('every kind of source reaches a worker', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'kerasm-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const helpers = join(folder, 'helpers.py');
  writeFileSync(helpers, HELPERS);
  for (const python of [
    SCRIPT,
    JSON.parse(NOTEBOOK),
    new Response(NOTEBOOK),
    Promise.resolve(SCRIPT),
    [new File([MAIN], 'train.py'), helpers],
    [Buffer.from(MAIN), pathToFileURL(helpers)],
    [new Blob([MAIN]), new File([HELPERS], 'helpers.py')],
  ]) {
    const model = await loadModel(SCALED, { python });
    assert.deepEqual([...(await model.predict([[1, 2]])).data], [3, 6]);
    await model.dispose();
  }
});

test('a worker takes an architecture', async () => {
  const model = await loadModel(WEIGHTS, { python: BUILDER, architecture: 'build(2)' });
  const whole = await loadHere(WEIGHTS.replace('.weights.h5', '.keras'));
  assert.deepEqual(await model.predict([[1, 2, 3]]), whole.predict([[1, 2, 3]]));
  await model.dispose();
});

test('a fault keeps its chain of calls, from a worker and from checkModel', async () => {
  const python = SCRIPT.replace('x * gain', 'x * [gain][1]');
  const message = /IndexError.*\n {2}at times \(text:3\)\n {2}at Scale\.call \(text:11\)/;
  await assert.rejects(loadModel(SCALED, { python }), { message });
  assert.match((await checkModel(SCALED, { python }))[0].message, message);
});

test('checkModel takes both options', async () => {
  assert.match((await checkModel(SCALED))[0].message, /`python`/);
  assert.deepEqual(await checkModel(SCALED, { python: SCRIPT }), []);
  assert.deepEqual(await checkModel(WEIGHTS, { python: BUILDER, architecture: 'build(2)' }), []);
});
