import { loadModel } from 'kerasm';

export const HEAD = `import numpy as np
import tensorflow as tf
import keras
from keras import layers, ops
`;

const NO_MODEL = { class_name: 'Sequential', config: { layers: [] }, keras_version: '3.15.0' };

/** The model that `architecture` gives, with the given weights. */
export const fromSource = (python, architecture, weights = [], options = {}) =>
  loadModel(NO_MODEL, { python, architecture, weights, ...options });

/** A model of one layer, whose `call(self, x)` has these lines. They start at line 7. */
export function withCall(body, shape = '(2,)', options = {}) {
  const lines = body.trim().replace(/^/gm, '        ');
  const python = `${HEAD}class Mine(layers.Layer):\n    def call(self, x):\n${lines}\n`;
  return fromSource(python, `keras.Sequential([keras.Input(${shape}), Mine()])`, [], options);
}
