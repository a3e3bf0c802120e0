const DOUBLE = {
  class_name: 'Sequential',
  config: {
    layers: [
      { class_name: 'InputLayer', config: { name: 'x', batch_shape: [null, 1] } },
      { class_name: 'Double', config: { name: 'double' } },
    ],
  },
};
const python = `import keras
class Double(keras.Layer):
    def call(self, x):
        return 2 * x`;

/** Doubles 21 with a layer that is traced from Python. */
export async function doubleInPython(load, options) {
  const model = await load(DOUBLE, { python, ...options });
  const { data } = await model.predict([[21]]);
  await model.dispose();
  return data[0];
}
