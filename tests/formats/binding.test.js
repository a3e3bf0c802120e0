// Layouts that only some versions of Keras wrote, remade here from the fixtures' weights.
import { join } from 'node:path';
import { test } from 'node:test';
import h5wasm from 'h5wasm/node';
import { loadModel } from 'kerasm';
import { assertLoads, assertRefused, folderWith, jsonOf, pathOf, sequential } from './fixtures.js';

await h5wasm.ready;

async function weightsOf(model, weights) {
  const loaded = await loadModel(pathOf(model), weights && { weights: pathOf(weights) });
  const found = loaded.getWeights();
  loaded.dispose();
  return found;
}

/** Each weight of small.k2 by "layer/variable". */
const small = Object.fromEntries(
  (await weightsOf('small.k2/model.h5')).map((weight) => [
    weight.path.replace(/:0$/, '').split('/').slice(-2).join('/'),
    weight,
  ]),
);
const namesIn = (...layers) =>
  layers.flatMap((layer) => Object.keys(small).filter((name) => name.startsWith(`${layer}/`)));

function writeHdf5(t, fill) {
  const path = join(folderWith(t, {}), 'weights.h5');
  const file = new h5wasm.File(path, 'w');
  fill(file);
  file.close();
  return path;
}

/** A legacy file, from each layer's [name, weight] pairs. Its list of layers is split in two. */
const legacy = (t, layers, backend = 'tensorflow') =>
  writeHdf5(t, (file) => {
    const names = Object.keys(layers);
    file.create_attribute('backend', backend);
    file.create_attribute('layer_names0', names.slice(0, 1));
    if (names[1]) file.create_attribute('layer_names1', names.slice(1));
    for (const [layer, weights] of Object.entries(layers)) {
      const group = file.create_group(layer);
      group.create_attribute(
        'weight_names',
        weights.map(([name]) => name),
      );
      for (const [name, { data, shape }] of weights) {
        const [scope, variable] = name.split('/');
        (group.keys().includes(scope)
          ? group.get(scope)
          : group.create_group(scope)
        ).create_dataset({ name: variable, data, shape });
      }
    }
  });

function smallLegacy(t, innerOrder, rename = (name) => name) {
  const layers = { first: ['first'], inner: innerOrder, norm: ['norm'], last: ['last'] };
  const entries = Object.entries(layers).map(([layer, parts]) => [
    rename(layer),
    namesIn(...parts).map((name) => [rename(name), small[name]]),
  ]);
  return legacy(t, Object.fromEntries(entries));
}

const loadsSmall = (weights) => assertLoads(jsonOf('small.k2/model.json'), { weights }, 'small.k2');

test("a nested model's weights, trainable ones first or layer by layer", async (t) => {
  await loadsSmall(smallLegacy(t, ['thawed', 'frozen']));
  await loadsSmall(smallLegacy(t, ['frozen', 'thawed']));
});

test('weights saved under other names are matched by order', (t) =>
  loadsSmall(smallLegacy(t, ['thawed', 'frozen'], (name) => name.toUpperCase())));

test('paths joined with backslashes', (t) => {
  const groups = {
    dense: 'first',
    'sequential\\layers\\dense': 'frozen',
    'sequential\\layers\\dense_1': 'thawed',
    batch_normalization: 'norm',
    dense_1: 'last',
  };
  const fill = (file) => {
    for (const [path, layer] of Object.entries(groups)) {
      const vars = file.create_group(`layers\\${path}`).create_group('vars');
      for (const [at, name] of namesIn(layer).entries()) {
        vars.create_dataset({ name: String(at), data: small[name].data, shape: small[name].shape });
      }
    }
  };
  return loadsSmall(writeHdf5(t, fill));
});

test("Theano's flipped kernels are refused", (t) => {
  const json = sequential([3, 1], [['Conv1D', { filters: 1, kernel_size: [2], use_bias: false }]]);
  const kernel = { data: Float32Array.of(1, 2), shape: [2, 1, 1] };
  const weights = legacy(t, { l1: [['l1/kernel', kernel]] }, 'theano');
  return assertRefused(loadModel(json, { weights }), 'unsupported', /Theano/);
});

test('TensorFlow.js names for wrappers, attention and stacked cells, in any order', async () => {
  const within = (scopes, variables) =>
    scopes.flatMap((scope) => variables.map((variable) => `${scope}/${variable}`));
  const [dense, recurrent] = [
    ['kernel', 'bias'],
    ['kernel', 'recurrent_kernel', 'bias'],
  ];
  const names = [
    ...within(
      ['bidirectional/forward_gru/gru_cell_1', 'bidirectional/backward_gru/gru_cell_2'],
      recurrent,
    ),
    ...within(
      within(['multi_head_attention'], ['query', 'key', 'value', 'attention_output']),
      dense,
    ),
    ...within(['time_distributed'], dense),
    ...within(
      within(['rnn/stacked_rnn_cells'], ['simple_rnn_cell', 'simple_rnn_cell_1']),
      recurrent,
    ),
  ];
  const weights = (await weightsOf('wrappers.k2/model.json', 'wrappers.k2/weights.index'))
    .map(({ data, shape }, at) => ({ data, spec: { name: names[at], shape, dtype: 'float32' } }))
    .reverse();
  const json = {
    modelTopology: jsonOf('wrappers.k2/model.json'),
    weightsManifest: [{ paths: ['all'], weights: weights.map(({ spec }) => spec) }],
  };
  const joined = Float32Array.from(weights.flatMap(({ data }) => [...data]));
  await assertLoads(json, { weights: joined }, 'wrappers.k2');
});
