// Keras 3 configs of small models with no weights, written out as objects.

const tensor = (name) => ({
  class_name: '__keras_tensor__',
  config: { keras_history: [name, 0, 0] },
});

/**
 * A model with one input for each of `branches`, and one output for each: the input itself passed
 * through `layers`, given as [className, config] pairs.
 */
export function modelConfig(...branches) {
  const layers = [];
  const outputs = [];
  for (const { name = 'x', shape, dtype = 'float32', through = [['Identity']] } of branches) {
    const config = { name, batch_shape: [null, ...shape], dtype };
    layers.push({ class_name: 'InputLayer', name, config, inbound_nodes: [] });
    for (const [className, options] of through) {
      const own = { name: `${name}_${layers.length}`, ...options };
      const node = { args: [tensor(layers.at(-1).name)], kwargs: {} };
      layers.push({ class_name: className, name: own.name, config: own, inbound_nodes: [node] });
    }
    outputs.push([layers.at(-1).name, 0, 0]);
  }
  const inputs = branches.map(({ name = 'x' }) => [name, 0, 0]);
  const [input_layers, output_layers] =
    branches.length > 1 ? [inputs, outputs] : [inputs[0], outputs[0]];
  return {
    class_name: 'Functional',
    config: { name: 'model', layers, input_layers, output_layers },
  };
}
