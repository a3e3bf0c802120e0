// Writes the JSON of a model that is one node, as each Keras would, and loads it.
import assert from 'node:assert/strict';
import { loadModel } from 'kerasm';

/** The model's input, among the arguments of a Keras 3 node. */
export const X = { class_name: '__keras_tensor__', config: { keras_history: ['x', 0, 0] } };

function model(version, input, layer, inboundNodes) {
  const layers = [
    { class_name: 'InputLayer', name: 'x', config: { name: 'x', ...input }, inbound_nodes: [] },
    {
      ...layer,
      name: 'node',
      config: { name: 'node', ...layer.config },
      inbound_nodes: inboundNodes,
    },
  ];
  const config = { layers, input_layers: [['x', 0, 0]], output_layers: [['node', 0, 0]] };
  const json = { class_name: 'Functional', config, keras_version: version };
  return loadModel(json, { weights: [] });
}

export function keras3(layer, { shape = [3], dtype = 'float32', args = [X], kwargs = {} } = {}) {
  return model('3.0.5', { batch_shape: [null, ...shape], dtype }, layer, [{ args, kwargs }]);
}

export function keras2(layer, { shape = [3], dtype, kwargs = {}, version = '2.15.0' } = {}) {
  const input = { batch_input_shape: [null, ...shape], dtype: dtype ?? 'float32' };
  return model(version, input, layer, [[['x', 0, 0, kwargs]]]);
}

export const kerasOp = (name, config = {}) => ({
  module: 'keras.src.ops.numpy',
  class_name: name,
  config,
});

export const tfOp = (name) => ({ class_name: 'TFOpLambda', config: { function: name } });

/** The one output for `input`, with its data as a plain array. */
export async function run(loading, input) {
  const loaded = await loading;
  try {
    const [{ data, shape, dtype }] = [loaded.predict(input)].flat();
    return { data: [...data], shape, dtype };
  } finally {
    loaded.dispose();
  }
}

export const assertRefused = (loading, ...patterns) =>
  assert.rejects(loading, (error) => {
    assert.equal(error.name, 'KerasmError');
    for (const pattern of [/"node"/, ...patterns]) assert.match(error.message, pattern);
    return true;
  });
