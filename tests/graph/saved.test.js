// JSON that people have saved must keep loading. The first release wrote this fixture, with what it
// predicted, so add to it but never write it again.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { loadModel } from 'kerasm';
import { assertClose } from '../support/cases.js';
import { fixture } from './support.js';

const text = gunzipSync(readFileSync(fixture('saved-by-builder.json.gz'))).toString();

test('the fixture holds each class of the module "kerasm"', () => {
  const classes = [...text.matchAll(/"module":"kerasm","class_name":"(\w+)"/g)].map(([, c]) => c);
  assert.deepEqual(
    new Set(classes),
    new Set(['Cond', 'While', 'Training', 'Constant', 'Variable', 'AddLoss', 'AddMetric']),
  );
});

for (const [name, { json, weights, runs }] of Object.entries(JSON.parse(text))) {
  test(`a saved model with ${name} predicts and saves as it did`, async () => {
    const model = await loadModel(json, { weights });
    for (const { inputs, training, outputs, ancillary } of runs) {
      assertClose(model.predict(inputs, { training }), outputs);
      assertClose(model.computeLosses(inputs, { training }), ancillary);
    }
    assert.deepEqual(model.toJSON(), json);
    assert.deepEqual(
      model.getWeights().map(({ data, ...rest }) => ({ ...rest, data: [...data] })),
      weights,
    );
  });
}
