// Saved files load again. `make check-keras` opens them in real Keras.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { crc32 } from 'node:zlib';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { loadModel as loadInWorker } from 'kerasm/worker';
import { randomModel } from '../graph/random-graphs.js';
import { liveBytes, refusal, values } from '../graph/support.js';
import { fromSource, HEAD, withCall } from '../python/support.js';
import { assertClose, CASES, readCase } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { DIGITS_MODEL, pixelsOf } from '../support/digits.js';
import { only } from '../support/modules.js';
import { configOf, membersOf } from './support.js';

const caseNames = readdirSync(CASES, { recursive: true })
  .filter((path) => path.endsWith('case.json'))
  .map(dirname);
const pixels = Float32Array.from(pixelsOf(0));

test('every Keras case predicts as Keras did, after it is saved', async (t) => {
  const warn = t.mock.method(console, 'warn', () => {});
  const closed = new Set();
  for (const name of caseNames) {
    const { paths, runs, tolerance, training } = readCase(name);
    for (const path of paths) {
      const model = await loadModel(path);
      const file = model.isGraph ? undefined : await model.save();
      model.dispose();
      if (!file) continue;
      if (configOf(file).includes('OnlyKerasm')) closed.add(name);
      const copy = await loadModel(file);
      for (const { inputs, outputs } of runs)
        assertClose(copy.predict(inputs, { training }), outputs, tolerance, name);
      copy.dispose();
    }
  }
  assert.deepEqual([...closed].sort(), ['old-files/keras1_images', 'old-files/keras1_sequences']);
  assert.equal(warn.mock.callCount(), 2);
});

const python = fileURLToPath(new URL('../python/models.py', import.meta.url));

test('a model with its own classes loads again with their source', async () => {
  for (const name of readdirSync(join(CASES, '../source'))) {
    const { paths, runs, files } = readCase(`../source/${name}`);
    for (const path of paths.filter((_, at) => !files[at].architecture)) {
      const copy = await loadModel(await (await loadModel(path, { python })).save(), { python });
      assertClose(copy.predict(runs[0].inputs), runs[0].outputs, 1e-4, path);
    }
  }
});

test("a model that `architecture` made of Keras's layers then needs no Python", async () => {
  const made = 'keras.Sequential([layers.Dense(1, input_shape=(2,))])';
  const model = await fromSource(HEAD, made, [[[2], [3]], [1]]);
  assert.deepEqual(values((await loadModel(await model.save())).predict([[1, 10]])), [33]);
});

test('what only traced code can make is refused in every precision', async () => {
  const { paths, files } = readCase('../source/subclassed.k3');
  const layer = 'layers.Activation(lambda x: 2 * x)';
  for (const model of [
    await withCall('return 2 * x'),
    await loadModel(paths[1], { python, architecture: files[1].architecture }),
    await fromSource(HEAD, `keras.Sequential([keras.Input((2,)), ${layer}])`),
  ]) {
    for (const precision of ['float32', 'int8'])
      await assert.rejects(model.save({ precision }), refusal('unsupported', /Python code made/));
  }
});

test('a cut model saves only its own weights', async () => {
  const model = await loadModel(DIGITS_MODEL);
  const cut = model.subModel({ outputs: model.layers[2] });
  const copy = await loadModel(await cut.save());
  assert.deepEqual(copy.predict(pixels), cut.predict(pixels));
  assert.deepEqual(copy.getWeights(), cut.getWeights());
  assert(copy.countParams() < model.countParams());
});

test('built models predict the same', async (t) => {
  t.mock.method(console, 'warn', () => {});
  for (let seed = 0; seed < 20; seed++) {
    const { model, x } = await randomModel(seed);
    assertClose((await loadModel(await model.save())).predict(x), model.predict(x));
  }
});

test('a model that Keras could not run is saved for kerasm, with a warning', async (t) => {
  const warn = t.mock.method(console, 'warn', () => {});
  const g = await createBuilder();
  const x = g.input({ shape: [2] });
  const outputs = g.layer('Add')([x, g.constant([[1, 2]])]);
  const file = await g.model({ inputs: x, outputs }).save();
  assert.match(warn.mock.calls[0].arguments[0], /Keras will not open.*kerasm's own/);
  assert.equal(JSON.parse(configOf(file)).class_name, 'OnlyKerasmReadsThisFile');
  assert.deepEqual(values((await loadModel(file)).predict([[10, 20]])), [11, 22]);
});

test('the file is a plain archive with no optimizer, the same from any module or thread', async () => {
  const file = await (await loadModel(DIGITS_MODEL)).save();
  const members = membersOf(file);
  assert.deepEqual(Object.keys(members), ['metadata.json', 'config.json', 'model.weights.h5']);
  const bytes = Buffer.from(file);
  for (const [name, content] of Object.entries(members))
    assert.equal(bytes.readUInt32LE(bytes.lastIndexOf(name) - 30), crc32(content), name);
  assert.doesNotMatch(bytes.toString('latin1'), /optimizer|compile_config/);

  const worker = await loadInWorker(DIGITS_MODEL);
  const [fromWorker] = await Promise.all([worker.save(), worker.dispose()]);
  assert.deepEqual(fromWorker, file);
  const fromFull = await (await loadModel(DIGITS_MODEL, { wasm: only('full') })).save();
  assert.deepEqual(JSON.parse(configOf(fromFull)), JSON.parse(configOf(file)));
  assert.deepEqual(membersOf(fromFull)['model.weights.h5'], members['model.weights.h5']);
});

test('saving changes nothing and leaks nothing, also after plans have packed the weights', async () => {
  const model = await loadModel(DIGITS_MODEL, { wasm: only('full') });
  const unpacked = await model.save();
  const scores = model.predict(pixels);
  const before = liveBytes(model);
  assert.deepEqual(await model.save(), unpacked);
  await model.save({ precision: 'int8' });
  await assert.rejects(model.save({ precision: 'int4' }), refusal('bad-argument', /not "int4"/));
  assert.equal(liveBytes(model), before);
  assert.deepEqual(model.predict(pixels), scores);
  model.dispose();
  await assert.rejects(model.save(), refusal('disposed'));
});

test('a graph cannot be saved', async () => {
  const model = await loadModel(readCase('graph-state/counter_in_a_loop.tf2').paths[0]);
  await assert.rejects(model.save(), refusal('unsupported', /no meaning for a TensorFlow graph/));
});

test("configs are spelled as Keras's reader of .keras files needs", async () => {
  const saved = async (json) => configOf(await (await loadModel(Buffer.from(json))).save());
  const layers = (...through) => JSON.stringify(modelConfig({ shape: [2], through }));

  const relu = layers(['ReLU', { max_value: 7, trainable: true }]).replace(':7', ':Infinity');
  assert.match(await saved(relu), /"max_value":Infinity/);
  const op = await saved(layers(['Negative']));
  assert.equal(JSON.parse(op).config.layers[1].module, 'keras.src.ops.numpy');

  const words = ['a', 'b'].map((value) => ({ class_name: '__bytes__', value }));
  const lookup = {
    shape: [1],
    dtype: 'string',
    through: [['StringLookup', { vocabulary: words }]],
  };
  assert.match(await saved(JSON.stringify(modelConfig(lookup))), /"vocabulary":\["a","b"\]/);

  const tuple = (...items) => ({ class_name: '__tuple__', items });
  const slice = (step) => ({ start: null, stop: null, step });
  const spec = { slice_spec: tuple({ class_name: '__ellipsis__' }, null, slice(-1)) };
  const input = { name: 'x', batch_input_shape: tuple(null, 2, 3) };
  const slicing = { name: 'y', function: '__operators__.getitem' };
  const config = {
    layers: [
      { class_name: 'InputLayer', name: 'x', config: input, inbound_nodes: [] },
      {
        class_name: 'SlicingOpLambda',
        name: 'y',
        config: slicing,
        inbound_nodes: [['x', 0, 0, spec]],
      },
    ],
    input_layers: [['x', 0, 0]],
    output_layers: [['y', 0, 0]],
  };
  const json = JSON.stringify({ class_name: 'Functional', keras_version: '2.15.0', config });
  const [x, y] = JSON.parse(await saved(json)).config.layers;
  assert.deepEqual(x.config.batch_input_shape, [null, 2, 3]);
  assert.deepEqual(y.inbound_nodes[0][3].slice_spec, [slice(null), slice(null), null, slice(-1)]);
});
