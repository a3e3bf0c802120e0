// What a disposed or idle model held comes back, whatever else is alive.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { sequential } from '../formats/fixtures.js';
import { eventually, HUNGRY, heldBytes, heldMemories, inputOf, limitHost, MB } from './memories.js';

/** A `wasm` option of its own gives a test its own shared instance. */
const isolated = () => (name) => new URL(`../../js/dist/${name}`, import.meta.url);
const loadHungry = (options) => loadModel(HUNGRY[0], { ...HUNGRY[1], ...options });
const assertRuns = (model, rows) => assert.equal(model.predict(inputOf(rows)).data[0], 2 * rows);

const WIDTH = 4096;
const large = sequential([WIDTH], [['Dense', { units: WIDTH, use_bias: false }]]);
const weights = [new Float32Array(WIDTH * WIDTH)];

for (const threads of [1, 2]) {
  test(`a disposed model and its parts hold no memory, on ${threads} threads`, async () => {
    const model = await loadModel(large, { weights, threads });
    const part = model.subModel({ outputs: model.layers.at(-1) });
    const kept = [model, part, model.layers, model.outputs, part.inputs];
    for (const each of [model, part]) each.predict(new Float32Array(WIDTH));
    assert(heldBytes() > 64 * MB);
    model.dispose();
    assert.equal(part.predict(new Float32Array(WIDTH)).data.length, WIDTH);
    part.dispose();
    await eventually(() => heldBytes() < 32 * MB);
    assert.throws(() => kept[2].at(-1).getWeights(), { code: 'disposed' });
    assert.throws(() => model.predict(new Float32Array(WIDTH)), { code: 'disposed' });
  });

  test(`a sub-model does not keep its parent's plan, on ${threads} threads`, async () => {
    const model = await loadHungry({ threads, wasm: isolated() });
    const part = model.subModel({ outputs: model.layers.at(-1) });
    assertRuns(part, 1);
    assertRuns(model, 100);
    model.dispose();
    await eventually(() => heldBytes() < 32 * MB);
    assertRuns(part, 1);
    assertRuns(part, 3);
    part.dispose();
  });
}

test('shared memories are collected though the program makes no other garbage', async () => {
  const before = heldMemories().length;
  for (let turn = 0; turn < 12; turn++) (await loadModel(large, { weights, threads: 2 })).dispose();
  assert(heldMemories().length < before + 8);
});

test('a small model that ran a large input leaves nothing with those that share its memory', async () => {
  const wasm = isolated();
  const [earlier, hungry] = [await loadHungry({ wasm }), await loadHungry({ wasm })];
  assertRuns(earlier, 1);
  assertRuns(hungry, 200);
  // These lie above the large plan, so the heap cannot simply be cut short.
  const later = await loadHungry({ wasm });
  assertRuns(later, 8);
  const before = process.memoryUsage().rss;
  hungry.dispose();
  await eventually(() => process.memoryUsage().rss < before - 150 * MB);
  for (const rows of [1, 8, 150]) for (const model of [earlier, later]) assertRuns(model, rows);
  earlier.dispose();
  later.dispose();
  await eventually(() => heldBytes() < 32 * MB);
});

test('small models take turns with a large plan', async () => {
  const wasm = isolated();
  const models = await Promise.all([1, 2, 3].map(() => loadHungry({ wasm })));
  for (const model of [...models, models[0]]) assertRuns(model, 260);
  assert(heldBytes() < 500 * MB);
  for (const model of models) model.dispose();
});

test('idle plans of other models make way when the memory is full', async (t) => {
  limitHost(t, { mostPlain: 128 * MB });
  const wasm = isolated();
  const models = await Promise.all([1, 2, 3, 4].map(() => loadHungry({ wasm })));
  for (const model of [...models, ...models]) assertRuns(model, 50);
  for (const model of models) model.dispose();
});
