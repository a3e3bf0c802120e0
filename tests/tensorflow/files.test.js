// The forms and sources that a graph comes in.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { checkModel } from 'kerasm/graph';
import { loadModel as loadInWorker } from 'kerasm/worker';
import { folderWith } from '../formats/fixtures.js';
import { serve } from '../support/browser.js';
import { assertClose, readCase } from '../support/cases.js';
import { only } from '../support/modules.js';
import { zip } from '../support/zip.js';
import { QUANTISED, WITH_INITIALIZER } from './converted.js';
import { call, constant, define, graph, node, open, placeholder } from './graphs.js';

const filesOf = (folder) =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true })
      .filter((name) => statSync(join(folder, name)).isFile())
      .map((name) => [name, readFileSync(join(folder, name))]),
  );

const picked = (files) =>
  Object.entries(files).map(([name, bytes]) => new File([bytes], basename(name)));

test('a SavedModel with an asset loads from every kind of source', async (t) => {
  const {
    paths: [folder],
    runs: [{ inputs, outputs }],
  } = readCase('graph-state/table_from_columns.tf2');
  const server = await serve(dirname(folder));
  t.after(server.close);
  const files = filesOf(folder);
  const sources = [
    join(folder, 'saved_model.pb'),
    new URL('model/saved_model.pb', server.url),
    zip(files, { deflate: true }),
    picked(files),
  ];
  for (const source of sources) {
    const model = await loadModel(source);
    assertClose(model.predict(inputs), outputs);
    model.dispose();
  }
});

test('a frozen graph loads from its bytes, and from a folder that holds it alone', async (t) => {
  const { paths, runs } = readCase('graph-fused/swish.k3');
  const bytes = readFileSync(paths[0]);
  for (const source of [bytes, new Blob([bytes]), folderWith(t, { 'frozen.pb': bytes })]) {
    assertClose((await loadModel(source)).predict(runs[0].inputs), runs[0].outputs);
  }
});

test('a frozen graph is not taken for JSON when it starts with a bracket', async () => {
  const field = (number, ...parts) => {
    const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
    return Buffer.concat([Buffer.of((number << 3) | 2, bytes.length), bytes]);
  };
  for (const bracket of '[{') {
    const name = 'x'.repeat(bracket.charCodeAt(0) - 15);
    const input = field(1, field(1, name), field(2, 'Placeholder'));
    assert.equal(input.toString('latin1', 0, 2), `\n${bracket}`);
    const model = await loadModel(
      Buffer.concat([input, field(1, field(1, 'y'), field(2, 'Neg'), field(3, name))]),
    );
    assert.deepEqual([...model.predict([2]).data], [-2]);
  }
});

test('a function that is used as an op gives its results by name', async () => {
  const both = {
    signature: {
      name: 'Both',
      inputArg: [{ name: 'x' }],
      outputArg: [{ name: 'same' }, { name: 'negated' }],
    },
    nodeDef: [node('neg', 'Neg', ['x'])],
    ret: { same: 'x', negated: 'neg:y:0' },
  };
  const outer = define('outer', [node('both', 'Both', ['x'])], 'both:negated:0');
  const model = await loadModel(
    graph([placeholder('x', [1]), call('y', 'outer', ['x'])], [both, outer]),
  );
  assert.deepEqual([...model.predict([2]).data], [-2]);
});

test('a graph may have no inputs, and a list that nothing reads is no output', async () => {
  const model = await loadModel(
    graph([
      constant('size', [1], [2], 'DT_INT32'),
      node('list', 'EmptyTensorList', ['size']),
      node('y', 'Neg', ['size']),
    ]),
  );
  for (const nothing of [{}, [], undefined])
    assert.deepEqual([...model.predict(nothing).data], [-2]);
});

test("TensorFlow.js's fused ops and quantised weights", async (t) => {
  for (const source of [folderWith(t, QUANTISED), picked(QUANTISED), zip(QUANTISED)]) {
    const model = await loadModel(source);
    assert.deepEqual(
      [
        ...model.predict([
          [1, 3],
          [3, 1],
        ]).data,
      ],
      [2.5, 2, 0, 0],
    );
    assert.equal(model.outputs[0].name, 'dense:0');
  }
});

test("TensorFlow.js's initializer fills a table", async () => {
  const model = await loadModel(picked(WITH_INITIALIZER));
  assert.deepEqual([...model.predict(['horse', 'dog', 'cat']).data], [9, -1, 7]);
});

test('missing and cut-off files are named', async (t) => {
  const { shard2, ...withoutShard } = QUANTISED;
  await assert.rejects(loadModel(folderWith(t, withoutShard)), /shard2/);
  await assert.rejects(
    loadModel(folderWith(t, { ...QUANTISED, shard2: shard2.subarray(1) })),
    /shard|bytes/,
  );
  const files = filesOf(readCase('graph-files/export.k3').paths[0]);
  const whole = files['saved_model.pb'];
  await assert.rejects(loadModel(whole), /variables\.index/);
  await assert.rejects(loadModel(zip({ ...files, 'saved_model.pb': whole.subarray(0, -99) })), {
    code: 'bad-file',
  });
});

test("an asset's path cannot leave the model's folder", async (t) => {
  const files = filesOf(readCase('graph-state/table_from_columns.tf2').paths[0]);
  // As long as the name that it replaces, so that the file stays whole.
  const text = files['saved_model.pb'].toString('latin1').replaceAll('prices.csv', '../../p.cs');
  const inside = Object.entries({ ...files, 'saved_model.pb': Buffer.from(text, 'latin1') });
  const outer = folderWith(t, {
    ...Object.fromEntries(inside.map(([name, bytes]) => [`model/${name}`, bytes])),
    'p.cs': '1,pear',
  });
  await assert.rejects(loadModel(join(outer, 'model')), /\.\.\/p\.cs.*(outside|leave|inside)/);
});

test('`signature` chooses an endpoint, whose input may have any rank', async (t) => {
  const { model, path } = await open(t, 'graph-files/export.k3', { signature: 'twice' });
  assert.equal(model.inputs[0].unknownRank, true);
  assert.deepEqual(model.predict([[1], [2]]), {
    data: Float32Array.of(2, 4),
    shape: [2, 1],
    dtype: 'float32',
  });
  assert.deepEqual(model.predict(Float32Array.of(1, 2, 3)).shape, [3]);
  await assert.rejects(loadModel(path, { signature: 'thrice' }), {
    code: 'bad-argument',
    message: /"thrice".*"twice"/,
  });
  await assert.rejects(loadModel(picked(QUANTISED), { signature: 'twice' }), /not a SavedModel/);
});

test('a Keras 2 SavedModel is a graph only when its layers cannot run', async (t) => {
  const { model, runs, path } = await open(t, 'graph-files/traced_layer.k2');
  assert.equal(model.isGraph, true);
  assert.deepEqual(await checkModel(path), []);
  const python = `import tensorflow as tf
class Gain(tf.keras.layers.Layer):
    def build(self, shape):
        self.gain = self.add_weight(name="gain", shape=shape[-1:])
    def call(self, x):
        return x * self.gain
`;
  const layered = await loadModel(path, { python });
  assert.deepEqual(
    layered.layers.map(({ name }) => name),
    ['dense', 'gain'],
  );
  assertClose(layered.predict(runs[0].inputs), runs[0].outputs);
  await assert.rejects(loadModel(path, { python: 'x = 1\n' }), /Gain/);
});

test('the first module leads straight to the graph module', async () => {
  const modules = ['core', 'full', 'graph', 'python'].map(only);
  const given = [];
  const wasm = (name) => {
    const module = modules.map((locate) => locate(name)).find(Boolean);
    if (module) given.push(name);
    return module;
  };
  (await loadModel(readCase('graph-files/export.k3').paths[0], { wasm })).dispose();
  assert.deepEqual(given, ['kerasm-core.wasm', 'kerasm-graph.wasm']);
  await assert.rejects(loadModel(picked(QUANTISED), { wasm: only('full') }), {
    code: 'wasm',
    message: /kerasm-graph\.wasm/,
  });
});

test('a graph runs in a worker', async (t) => {
  const { paths, runs } = readCase('graph-files/export.k3');
  const model = await loadInWorker(paths[0], { signature: 'serve' });
  t.after(() => model.dispose());
  assert.equal(model.isGraph, true);
  assertClose(await model.predict(runs[0].inputs), runs[0].outputs);
  const cut = await model.subModel({ inputs: 'image', outputs: 'features' });
  assertClose(await cut.predict(runs[0].inputs.image), runs[0].outputs.features);
  await cut.dispose();
});
