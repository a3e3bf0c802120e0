import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { modelConfig } from '../support/configs.js';

for (const [expression, expected] of [
  ['tf.map_fn(lambda row: row[::-1] * 2, x)', [4, 2, 8, 6, 12, 10]],
  ['tf.scan(lambda total, row: total + row, x)', [1, 2, 4, 6, 9, 12]],
]) {
  test(`${expression} runs over the batch`, async () => {
    const python = `import keras, tensorflow as tf
class Rows(keras.Layer):
    def call(self, x):
        return ${expression}`;
    const model = await loadModel(modelConfig({ shape: [2], through: [['Rows']] }), { python });
    assert.deepEqual([...model.predict(Float32Array.of(1, 2, 3, 4, 5, 6)).data], expected);
    model.dispose();
  });
}
