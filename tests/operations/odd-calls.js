// Seeded calls of every function in the tables, with arguments that seldom make sense.
import { rows } from './rows.js';

const SHAPES = [
  [],
  [1],
  [3],
  [2, 3],
  [3, 3],
  [null, 2],
  [0, 2],
  [4, 4, 3],
  [null, null, 4],
  [2, 2, 2, 2],
];
const DTYPES = ['float32', 'float32', 'float32', 'int32', 'int64', 'bool', 'uint8', 'string'];
const NUMBERS = [0, 1, 1, 2, 2, 3, -1, -1, -2, 5, 0.5, 2 ** 31 - 1, -(2 ** 31), 1e30, true, null];
const LISTS = [
  [],
  [0],
  [1, 1],
  [2, 2],
  [1, 2],
  [-1, 2],
  [0, 2, 1],
  [1, 2, 2, 1],
  [[0, 1]],
  [
    [0, 0],
    [1, 2],
  ],
  [
    [1.5, 2],
    [3, 4],
  ],
  [2 ** 31 - 1, 2],
  [null],
];
const WORDS = [
  'same',
  'valid',
  'reflect',
  'int32',
  'bool',
  'string',
  'complex64',
  'nearest',
  'channels_first',
  'hann',
  'ab,ab->a',
  '...a,...a,...a->...',
];

export function* oddCalls(seed, perRow) {
  let state = seed;
  const pick = (choices) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return choices[(state >>> 8) % choices.length];
  };
  for (const [names, parameters] of rows) {
    for (let turn = 0; turn < perRow; turn++) {
      const name = pick(names.filter((each) => !each.startsWith('raw.')).concat(names[0]));
      const [x, y] = ['x', 'y'].map((input) => [input, 0, 0]);
      const kwargs = {};
      for (const parameter of parameters.slice(1)) {
        const key = /^\w+/.exec(parameter)?.[0];
        const isOptional = /[=?]/.test(parameter);
        const kinds = [NUMBERS, NUMBERS, NUMBERS, LISTS, LISTS, WORDS, [x, y], [x, y, [x, y]]];
        if (key && pick(isOptional ? [0, 0, 1] : [0, 1, 1, 1])) kwargs[key] = pick(pick(kinds));
      }
      const inputs = [0, 1].map(() => ({ shape: pick(SHAPES), dtype: pick(DTYPES) }));
      yield { name, inputs, args: pick([[x], [x], [x], [[x, y]], [pick(LISTS)]]), kwargs };
    }
  }
}

const tensors = (value) => {
  if (!Array.isArray(value)) return value;
  if (typeof value[0] !== 'string') return value.map(tensors);
  return { class_name: '__keras_tensor__', config: { keras_history: value } };
};

function nodeFor(name) {
  const [, library, rest] = /^(\w+)\.(.*)/.exec(name);
  const prefix = { tf: '', v1: 'compat.v1.', K: 'keras.backend.', raw: 'raw_ops.' }[library];
  if (library !== 'ops') return { class_name: 'TFOpLambda', config: { function: prefix + rest } };
  const className = rest.replace('image.', '').replaceAll('_', '');
  return { module: 'keras.src.ops.numpy', class_name: className, config: {} };
}

/** The JSON of the model that makes one call, and also passes its inputs through. */
export function modelOf({ name, inputs, args, kwargs }) {
  const keywords = Object.entries(kwargs).map(([key, value]) => [key, tensors(value)]);
  const layers = inputs.map(({ shape, dtype }, at) => ({
    class_name: 'InputLayer',
    name: 'xy'[at],
    config: { batch_shape: [null, ...shape], dtype },
  }));
  const call = { args: tensors(args), kwargs: Object.fromEntries(keywords) };
  layers.push({ ...nodeFor(name), name: 'node', inbound_nodes: [call] });
  const ends = ['x', 'y', 'node'].map((layer) => [layer, 0, 0]);
  const config = { layers, input_layers: ends.slice(0, 2), output_layers: ends };
  return { class_name: 'Functional', config, keras_version: '3.15.0' };
}
