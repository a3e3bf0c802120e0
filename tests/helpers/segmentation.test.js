import assert from 'node:assert/strict';
import { test } from 'node:test';
import { classMap, overlay } from 'kerasm/segmentation';

const classesOf = (data, shape, options) => [...classMap({ data, shape }, options).data];

test('a pixel gets the first class with the highest score', () => {
  const scores = Float32Array.of(0, 2, 1, 5, 5, -1, -3, -2, -1, 1, 9, 0);
  assert.deepEqual(classMap({ data: scores, shape: [1, 1, 4, 3] }), {
    data: Int32Array.of(1, 0, 2, 1),
    width: 4,
    height: 1,
  });
  assert.deepEqual(classesOf(scores, [2, 1, 2, 3], { index: 1 }), [2, 1]);
  assert.deepEqual(classesOf(scores, [1, 3, 2, 2], { dataFormat: 'channels_first' }), [1, 0, 2, 0]);
});

test('one score a pixel is held to the threshold, and integers are classes already', () => {
  const scores = Float32Array.of(0.2, 0.5, 0.7, -1);
  assert.deepEqual(classesOf(scores, [1, 2, 2, 1]), [0, 0, 1, 0]);
  assert.deepEqual(classesOf(scores, [1, 2, 2], { threshold: 0 }), [1, 1, 1, 0]);
  assert.deepEqual(classesOf(BigInt64Array.of(0n, 300n), [1, 1, 2]), [0, 300]);
});

test("an overlay has Pascal VOC's colours, or the caller's", () => {
  const map = { data: Int32Array.of(0, 1, 15), width: 3, height: 1 };
  assert.deepEqual(overlay(map), {
    data: Uint8ClampedArray.of(0, 0, 0, 0, 128, 0, 0, 128, 192, 128, 128, 128),
    width: 3,
    height: 1,
  });
  const own = overlay(
    { ...map, data: Int32Array.of(0, 1, 0) },
    { colors: [[1, 2, 3], null], opacity: 1 },
  );
  assert.deepEqual([...own.data], [1, 2, 3, 255, 0, 0, 0, 0, 1, 2, 3, 255]);
});

test('names a wrong argument', () => {
  const tensor = { data: Float32Array.of(0, 1), shape: [1, 1, 2, 1] };
  const mistakes = [
    [() => classMap({ ...tensor, shape: [1, 2] }), /of shape \[batch/],
    [() => classMap(undefined), /one tensor/],
    [() => classMap(tensor, { index: 1 }), /index cannot be 1/],
    [() => overlay(tensor), /what classMap gives/],
    [() => overlay(classMap(tensor), { colors: [null] }), /for class 1/],
    [() => overlay(classMap(tensor), { opacity: 50 }), /opacity/],
  ];
  for (const [call, message] of mistakes) assert.throws(call, { code: 'bad-argument', message });
});
