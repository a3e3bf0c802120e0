// Small models written as JSON, for what a saved fixture cannot show.
import { loadModel } from 'kerasm';

export const floats = (shape, values) => ({
  data: Float32Array.from(values),
  shape,
  dtype: 'float32',
});

export const ones = (...shape) => floats(shape, Array(shape.reduce((a, b) => a * b, 1)).fill(1));

/** One layer named "tested", called on one input for each shape. */
export function loadLayer(className, config, shapes, options = {}) {
  const { version = '2.19.0', dtype = 'float32', weights = [], customObjects } = options;
  const inputs = shapes.map((shape, at) => ({
    class_name: 'InputLayer',
    name: `x${at}`,
    config: { name: `x${at}`, batch_input_shape: shape, dtype },
    inbound_nodes: [],
  }));
  const layer = {
    class_name: className,
    name: 'tested',
    config: { name: 'tested', ...config },
    inbound_nodes: [inputs.map(({ name }) => [name, 0, 0, {}])],
  };
  const graph = {
    name: 'model',
    layers: [...inputs, layer],
    input_layers: inputs.map(({ name }) => [name, 0, 0]),
    output_layers: [['tested', 0, 0]],
  };
  const json = { class_name: 'Functional', config: graph, keras_version: version };
  return loadModel(json, { weights, customObjects });
}
