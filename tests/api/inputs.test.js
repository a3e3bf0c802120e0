// Values arrive as they were given, whatever kind of list holds them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { modelConfig } from '../support/configs.js';

const echo = (dtype) => loadModel(modelConfig({ shape: [], dtype }));
const [floats, longs, flags] = await Promise.all(['float32', 'int64', 'bool'].map(echo));
const through = (model, values) => [...model.predict(values).data];

for (const [kind, listOf] of Object.entries({
  'a Float64Array': (values) => Float64Array.from(values),
  'a list': (values) => values,
})) {
  test(`${kind} is rounded to floats, in slices too`, () => {
    const special = [0.1, -0, 1e-50, 1e50, Number.NaN, 2 ** 24 + 1];
    const many = Array.from({ length: 600_001 }, (_, at) => at / 7);
    for (const values of [special, many, []]) {
      assert.deepEqual(floats.predict(listOf(values)).data, Float32Array.from(values));
    }
  });

  test(`${kind} keeps large integers exact`, () => {
    const values = [
      1,
      -1,
      2 ** 24 + 1,
      2 ** 31,
      -(2 ** 32),
      -(2 ** 32) - 1,
      2 ** 53 - 1,
      1 - 2 ** 53,
    ];
    assert.deepEqual(through(longs, listOf(values)), values.map(BigInt));
  });
}

test('big integers and booleans mix with numbers', () => {
  assert.deepEqual(through(longs, [2n ** 62n + 1n, 3, true]), [2n ** 62n + 1n, 3n, 1n]);
  assert.deepEqual(through(floats, [2n, 0.5, true]), [2, 0.5, 1]);
  assert.deepEqual(through(flags, [true, false]), [1, 0]);
  assert.deepEqual(through(longs, BigUint64Array.of(2n ** 62n + 1n)), [2n ** 62n + 1n]);
  assert.deepEqual(through(floats, new BigUint64Array(0)), []);
});

test('a stray value is found wherever it is', () => {
  for (const [values, message] of [
    [[0.5, 1, null], /holds null among its numbers/],
    [[0.5, '1'], /holds string among its numbers/],
    [['a', 1], /holds number among its strings/],
    [['a', true], /holds boolean among its strings/],
  ]) {
    assert.throws(() => floats.predict(values), { code: 'bad-input', message });
  }
});
