// What a service needs around predict: rows as records, and one model for many streams.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { loadModel as loadInWorker } from 'kerasm/worker';
import { refusal, values } from '../graph/support.js';
import { assertClose, readCase } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';

const vocabulary = ['Lima', 'Oslo'];
const TABLE = modelConfig(
  { name: 'age', shape: [1] },
  { name: 'city', shape: [1], dtype: 'string', through: [['StringLookup', { vocabulary }]] },
  { name: 'visits', shape: [2], dtype: 'int32' },
  { name: 'member', shape: [], dtype: 'bool' },
);
const RECORDS = [
  { age: 31.5, city: 'Oslo', visits: [1, 2], member: true },
  { member: false, visits: Int32Array.of(3, 4), city: 'Rome', age: 7 },
  { age: [9], city: ['Lima'], visits: [5, 6], member: true },
];
const [FIRST, SECOND, THIRD] = RECORDS;

for (const [place, load] of Object.entries({ here: loadModel, 'in a worker': loadInWorker })) {
  test(`records are the rows of a batch, ${place}`, async () => {
    const model = await load(TABLE);
    const outputs = await model.predict([FIRST, SECOND]);
    assert.deepEqual(outputs.map(values), [
      [31.5, 7],
      [2n, 0n],
      [1, 2, 3, 4],
      [1, 0],
    ]);
    assert.deepEqual((await model.predict([THIRD])).map(values), [[9], [1n], [5, 6], [1]]);
    const asManyAsInputs = await model.predict([FIRST, SECOND, FIRST, FIRST]);
    assert.deepEqual(values(asManyAsInputs[0]), [31.5, 7, 31.5, 31.5]);
    await model.dispose();
  });

  for (const name of ['sequences/stateful.k2', 'sequences/stateful.k3']) {
    test(`two streams take turns on ${name}, ${place}`, async () => {
      const { paths, runs } = readCase(name);
      const model = await load(paths[0]);
      const fresh = await model.getStates();
      assert(fresh.length > 1 && fresh.every(({ data }) => data.every((value) => value === 0)));
      const streams = [fresh, fresh];
      for (const { inputs, outputs } of runs) {
        for (const at of streams.keys()) {
          await model.setStates(streams[at]);
          assertClose(await model.predict(inputs), outputs);
          streams[at] = await model.getStates();
        }
      }
      assert.notDeepEqual(streams[0], fresh);
      await model.resetStates();
      assert.deepEqual(await model.getStates(), fresh);
      await model.dispose();
    });
  }
}

test('a record that lacks an input is named, whatever the count of records', async () => {
  const model = await loadModel(TABLE);
  const { city: _, ...lacking } = SECOND;
  for (const records of [
    [FIRST, lacking],
    [FIRST, { ...SECOND, city: null }, FIRST, FIRST],
  ]) {
    assert.throws(() => model.predict(records), refusal('bad-input', /"city".* record 1\./));
  }
  assert.throws(() => model.predict([lacking, FIRST]), refusal('bad-input', /"city".* record 0\./));
  assert.throws(() => model.predict([lacking]), refusal('bad-input', /"city" is missing/));
  const text = [FIRST, { ...SECOND, age: '7' }];
  assert.throws(() => model.predict(text), refusal('bad-input', /"age" holds string/));
  assert.deepEqual(values(model.predict([FIRST])[0]), [31.5]);
});

test('other keys are ignored with one warning', async (t) => {
  const warn = t.mock.method(console, 'warn', () => {});
  const model = await loadModel(TABLE);
  const records = JSON.parse(JSON.stringify([FIRST, FIRST]).replaceAll('{', '{"__proto__":1,'));
  assert.deepEqual(values(model.predict(records)[0]), [31.5, 31.5]);
  assert.equal(warn.mock.callCount(), 1);
});

test('one record is one row, even where it could be read as a batch', async () => {
  const model = await loadModel(modelConfig({ name: 'steps', shape: [null, 1] }));
  const record = { steps: [[1], [2], [3]] };
  assert.deepEqual(model.predict([record]).shape, [1, 3, 1]);
  assert.deepEqual(model.predict([record, record]).shape, [2, 3, 1]);
});

test('a list of the inputs, each a batch under its name, is still that', async () => {
  const rows = [[1], [2]];
  const one = await loadModel(modelConfig({ name: 'a', shape: [1] }));
  assert.deepEqual(one.predict([{ a: rows }]).shape, [2, 1]);
  const two = await loadModel(modelConfig({ name: 'a', shape: [1] }, { name: 'b', shape: [1] }));
  assert.deepEqual(two.predict([{ a: rows }, { b: [[3], [4]] }]).map(values), [
    [1, 2],
    [3, 4],
  ]);
});

test('states are all checked before any is written, and survive JSON as plain lists', async () => {
  const { paths, runs } = readCase('sequences/stateful.k3');
  const model = await loadModel(paths[0]);
  const fresh = model.getStates();
  model.predict(runs[0].inputs);
  const states = model.getStates();
  assert.throws(() => model.setStates([]), refusal('bad-weights', /list of \d+ states/));
  const wrong = [...fresh.slice(0, -1), [1]];
  assert.throws(() => model.setStates(wrong), refusal('bad-weights', /state ".+" has the shape/));
  assert.deepEqual(model.getStates(), states);

  const other = await loadModel(paths[0]);
  other.setStates(JSON.parse(JSON.stringify(states.map(values))));
  assertClose(other.predict(runs[1].inputs), runs[1].outputs);
  assert.deepEqual((await loadModel(TABLE)).getStates(), []);
});

test("a graph's states are the variables that it assigns to", async () => {
  const { paths, runs } = readCase('graph-state/counter_in_a_loop.tf2');
  const model = await loadModel(paths[0]);
  const saved = model.getStates();
  for (let turn = 0; turn < 2; turn++) {
    for (const { inputs, outputs } of runs) assertClose(model.predict(inputs), outputs);
    assert.notDeepEqual(model.getStates(), saved);
    model.setStates(saved);
  }
  const plain = await loadModel(readCase('graph-state/restored_table.tf2').paths[0]);
  assert.deepEqual(plain.getStates(), []);
});
