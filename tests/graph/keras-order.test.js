// The order of layers, nodes and weights, against what Keras recorded.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { nodesOf } from 'kerasm/graph';
import { assertClose } from '../support/cases.js';
import { factsOf, loadCase, names, reload } from './support.js';

function assertOrder(model, facts) {
  assert.deepEqual(names(model.layers), facts.layers);
  assert.equal(model.countParams(), facts.params);
  if (facts.nodes)
    assert.deepEqual(
      nodesOf(model).map(({ depth, name }) => [depth, name]),
      facts.nodes,
    );
  const bytes = ({ data, shape }) => [shape, Buffer.from(data.buffer).toString('base64')];
  assert.deepEqual(
    model.getWeights().map(bytes),
    facts.weights.map(({ shape, base64 }) => [shape, base64]),
  );
}

for (const version of ['k2', 'k3']) {
  const { cases, random } = factsOf(version);

  for (const [name, facts] of Object.entries(cases)) {
    test(`${name}.${version} is ordered as in Keras, also after saving`, async () => {
      const { model, inputs, outputs } = await loadCase(`${name}.${version}`);
      model.predict(inputs); // packing must not show in the weights
      assertOrder(model, facts);
      const copy = await reload(model);
      assertOrder(copy, facts);
      assertClose(copy.predict(inputs), outputs);
      assert.deepEqual(copy.toJSON(), model.toJSON());
      assert.equal(model.toJSON().keras_version[0], version[1]);
    });
  }

  test(`random ${version} graphs are ordered and written as in Keras`, async () => {
    assert.ok(random.length > 20);
    const calls = ({ config }) => config.layers.map((layer) => [layer.name, layer.inbound_nodes]);
    for (const facts of random) {
      const model = await loadModel(facts.json, { weights: [] });
      assertOrder(model, facts);
      assert.deepEqual(calls(model.toJSON()), calls(facts.json));
      model.dispose();
    }
  });
}
