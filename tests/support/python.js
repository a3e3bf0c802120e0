// Small models and their Python, for testing the ways of giving source.
import { join } from 'node:path';
import { modelConfig } from './configs.js';
import { ROOT } from './digits.js';

export const SCALED = modelConfig({ shape: [2], through: [['Scale', { gain: 3 }]] });

/** The main module, which imports `helpers`. */
export const MAIN = `import keras
from helpers import times

class Scale(keras.layers.Layer):
    def __init__(self, gain, **kwargs):
        super().__init__(**kwargs)
        self.gain = gain

    def call(self, x):
        return times(x, self.gain)
`;
export const HELPERS = 'def times(x, gain):\n    return x * gain\n';
export const SCRIPT = MAIN.replace('from helpers import times\n', HELPERS);
export const NOTEBOOK = JSON.stringify({ cells: [{ cell_type: 'code', source: SCRIPT }] });

/** A file of weights alone, and source in which `build(2)` gives its model. */
export const WEIGHTS = join(ROOT, 'tests/fixtures/files/small.k3/model.weights.h5');
export const BUILDER = `from keras import Input, Model, Sequential, layers

def build(classes):
    x = Input((3,), name="x")
    y = layers.Dense(5, "tanh")(x)
    y = Sequential([layers.Dense(5, trainable=False), layers.Dense(5)])(y)
    return Model(x, layers.Dense(classes)(layers.BatchNormalization()(y)))
`;
