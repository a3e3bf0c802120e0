// What each module holds, and that it needs no other for that.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { loadModel } from 'kerasm';
import { assertClose, CASES, readCase } from '../support/cases.js';
import { contentsOf, only } from '../support/modules.js';

const caseNames = readdirSync(CASES, { recursive: true })
  .filter((path) => path.endsWith('case.json'))
  .map(dirname);

/** Gzipped bytes. tests/package/size.test.js checks the first fetch as a whole. */
const BUDGETS = { core: 97_000, full: 225_000, threads: 225_000 };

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
    Conv2DTranspose Resizing RandomFlip RandomRotation RandomZoom RandomContrast`.split(/\s+/);
  for (const name of wanted) assert(held.includes(name), name);
});

// The loader can only change modules while it loads.
test('whatever the core module loads, it can also predict and train with', async () => {
  const wasm = only('core');
  let ran = 0;
  for (const name of caseNames) {
    const { paths, runs, tolerance, training } = readCase(name);
    const model = await loadModel(paths[0], { wasm }).catch((error) => {
      assert.match(error.message, /gave nothing for kerasm-full/, name);
    });
    if (!model) continue;
    assertClose(model.predict(runs[0].inputs, { training }), runs[0].outputs, tolerance, name);
    try {
      model.predict(runs[0].inputs, { training: true });
    } catch (error) {
      assert.equal(error.code, 'unsupported', `${name}: ${error.message}`);
    }
    model.dispose();
    ran++;
  }
  assert(ran > 50, `only ${ran} cases ran`);
});

test('the full module alone runs every case', async () => {
  const wasm = only('full');
  for (const name of caseNames) {
    const { paths, runs, tolerance, training } = readCase(name);
    const model = await loadModel(paths[0], { wasm });
    assertClose(model.predict(runs[0].inputs, { training }), runs[0].outputs, tolerance, name);
    model.dispose();
  }
});
