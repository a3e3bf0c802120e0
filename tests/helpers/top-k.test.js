import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { topK } from 'kerasm/top-k';

test('gives one list for each row, best first', () => {
  const tensor = { data: Float32Array.of(1, 3, 2, 9, 8, 9), shape: [2, 3] };
  assert.deepEqual(topK(tensor, 2), [
    [
      { index: 1, value: 3 },
      { index: 2, value: 2 },
    ],
    [
      { index: 0, value: 9 },
      { index: 2, value: 9 },
    ],
  ]);
  assert.deepEqual(topK(BigInt64Array.of(4n, 5n), 1), [[{ index: 1, value: 5 }]]);
});

test('agrees with a full sort, with NaN last', () => {
  const score = fc.oneof(
    fc.integer({ min: -5, max: 5 }),
    fc.constantFrom(NaN, Infinity, -Infinity),
  );
  const agrees = (scores, k) => {
    const ranked = scores.map((value, index) => ({ index, value }));
    const numbers = ranked.filter(({ value }) => !Number.isNaN(value));
    numbers.sort((a, b) => (a.value === b.value ? 0 : a.value > b.value ? -1 : 1));
    const others = ranked.filter(({ value }) => Number.isNaN(value));
    assert.deepEqual(topK(scores, k), [[...numbers, ...others].slice(0, k)]);
  };
  const scores = fc.array(score, { minLength: 1, maxLength: 60, size: 'max' });
  fc.assert(fc.property(scores, fc.integer({ min: 1, max: 9 }), agrees), { seed: 1, numRuns: 300 });
});

test('refuses what is not a tensor of numbers, or not a count', () => {
  const tensor = { data: [1, 2], shape: [2] };
  for (const args of [
    [tensor, 0],
    [tensor, 1.5],
    [[tensor]],
    [['a']],
    [null],
    [{ ...tensor, shape: [3] }],
  ]) {
    assert.throws(() => topK(...args), { name: 'KerasmError', code: 'bad-argument' });
  }
});
