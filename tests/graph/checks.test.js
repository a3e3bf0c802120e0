// Graphs that are not models, and the errors that name why.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { checkModel, createBuilder } from 'kerasm/graph';
import { modelConfig } from '../support/configs.js';
import { refusal, reload, values } from './support.js';

const RELU = ['ReLU'];

/** x -> x_1 -> x_2 and y -> y_4, after `edit`. */
function edited(edit) {
  const json = modelConfig(
    { shape: [2], through: [RELU, RELU] },
    { name: 'y', shape: [2], through: [RELU] },
  );
  edit(json.config, Object.fromEntries(json.config.layers.map((layer) => [layer.name, layer])));
  return json;
}

const feed = (layer, ...history) => {
  layer.inbound_nodes[0].args[0].config.keras_history = history;
};

const BROKEN = {
  'an input given twice': [(config) => config.input_layers.push(['x', 0, 0]), /"x" is given twice/],
  'an input that is not one': [
    (config) => config.input_layers.push(['x_1', 0, 0]),
    /"x_1"/,
    /not an input/,
  ],
  'static batch sizes that differ': [
    (_, { x, y }) => ([x.config.batch_shape[0], y.config.batch_shape[0]] = [2, 3]),
    /"x" has 2/,
    /"y" has 3/,
  ],
  'a disconnected graph': [
    (config) => config.input_layers.pop(),
    /disconnected/,
    /"y" -> "y_4"/,
    /so far: "x", "x_1", "x_2"/,
  ],
  'a layer that is not there': [(_, { x_2 }) => feed(x_2, 'nowhere', 0, 0), /"x_2"/, /"nowhere"/],
  'a call that is not there': [(_, { x_2 }) => feed(x_2, 'x_1', 3, 0), /call 3/, /"x_1"/],
  'an output that is not there': [(_, { x_2 }) => feed(x_2, 'x_1', 0, 2), /output 2/, /"x_1"/],
  'a cycle': [(_, { x_1 }) => feed(x_1, 'x_2', 0, 0), /cycle/, /"x_1"/, /"x_2"/],
  'a name used twice': [
    (_, { x_2 }) => Object.assign(x_2, { name: 'x_1' }),
    /"x_1" is used by two/,
  ],
};

for (const [title, [edit, ...patterns]] of Object.entries(BROKEN)) {
  test(`loading refuses ${title}`, () =>
    assert.rejects(loadModel(edited(edit), { weights: [] }), refusal('bad-graph', ...patterns)));
}

test('the builder makes the same checks', async () => {
  const g = await createBuilder();
  const [a, b] = [
    g.input({ shape: [1], batchSize: 2, name: 'a' }),
    g.input({ shape: [1], batchSize: 3, name: 'b' }),
  ];
  const first = g.layer('ReLU', { name: 'twin' })(a);
  const refuses = (inputs, outputs, ...patterns) =>
    assert.throws(() => g.model({ inputs, outputs }), refusal('bad-graph', ...patterns));
  refuses([a, a], first, /"a" is given twice/);
  refuses(first, first, /"twin"/, /not an input/);
  refuses([a, b], first, /batch sizes/);
  refuses(b, first, /disconnected/, /"a" -> "twin"/);
  refuses(a, g.layer('ReLU', { name: 'twin' })(first), /"twin" is used by two/);
  const foreign = (await createBuilder()).input({ shape: [1], name: 'foreign' });
  refuses(a, foreign, /different graphs/, /"foreign"/);
  assert.throws(() => g.op('add', a, foreign), refusal('bad-graph', /different graphs/));
  assert.throws(() => g.model({ inputs: a }), refusal('bad-argument', /tensor/));
});

test('an unknown option is refused by name, unless it is null', async () => {
  const load = (wobble) =>
    loadModel(
      edited((_, { x_1 }) => Object.assign(x_1.config, { wobble })),
      { weights: [] },
    );
  await assert.rejects(load(3), refusal('unsupported', /"x_1"/, /"wobble"/, /3/));
  assert.equal((await load(null)).layers.length, 5);
});

test("another library's class is not taken for Keras's class of that name", () => {
  const json = edited((_, { x_1 }) => Object.assign(x_1, { module: 'keras_extras.layers' }));
  return assert.rejects(
    loadModel(json, { weights: [] }),
    refusal('unsupported', /ReLU/, /customObjects/),
  );
});

test('checkModel lists everything that cannot run', async () => {
  const through = [
    ['Wobble'],
    ['Activation', { activation: 'twist' }],
    RELU,
    ['ReLU', { shake: 1 }],
    ['Wobble'],
  ];
  const json = modelConfig({ shape: [2], through });
  const problems = await checkModel(json, { weights: [] });
  const blamed = problems.map(({ message }) => /"(\w+)"/.exec(message)[1]);
  assert.deepEqual(blamed.sort(), ['x_1', 'x_2', 'x_4', 'x_5']);
  assert.deepEqual(
    await checkModel(
      edited(() => {}),
      { weights: [] },
    ),
    [],
  );
  assert.deepEqual(
    (await checkModel(new Uint8Array(0))).map(({ code }) => code),
    ['bad-file'],
  );
});

function nest(inner, calls) {
  const json = modelConfig({ shape: [1], through: [RELU] });
  const call = (...history) => ({
    args: [{ class_name: '__keras_tensor__', config: { keras_history: history } }],
    kwargs: {},
  });
  const inbound_nodes = Array.from({ length: calls }, (_, at) =>
    at ? call('inner', at - 1, 0) : call('x', 0, 0),
  );
  json.config.layers[1] = { ...inner, name: 'inner', inbound_nodes };
  json.config.output_layers = ['inner', calls, 0];
  return json;
}

test('nesting and repeated calls have limits', async () => {
  const nested = (depth, calls) =>
    depth ? nest(nested(depth - 1, calls), calls) : modelConfig({ shape: [1] });
  assert.deepEqual(values((await loadModel(nested(20, 1), { weights: [] })).predict([[2]])), [2]);
  await assert.rejects(loadModel(nested(40, 1), { weights: [] }), refusal('limit', /nested/));
  await assert.rejects(loadModel(nested(25, 3), { weights: [] }), refusal('limit', /calls/));
});

test('20,000 layers need no recursion', async () => {
  const through = Array(20_000).fill(['Rescaling', { scale: 1, offset: 1 }]);
  const model = await loadModel(modelConfig({ shape: [1], through }), { weights: [] });
  assert.deepEqual(values(model.predict([[0]])), [20_000]);
  assert.equal(model.summary().split('\n').length, 20_008);
  const half = await reload(model.subModel({ inputs: 'x_10000', outputs: model.outputs[0] }));
  assert.deepEqual(values(half.predict([[0]])), [10_000]);
  for (const each of [model, half]) each.dispose();
});

test("Python's own numbers survive loading and saving", async () => {
  const text = JSON.stringify(modelConfig({ shape: [2], through: [['ReLU', { max_value: '@' }]] }));
  const load = (number) =>
    loadModel(new TextEncoder().encode(text.replace('"@"', number)), { weights: [] });
  for (const [number, want] of [
    ['Infinity', 5],
    ['2.0', 2],
    ['9223372036854775807', 5],
  ]) {
    assert.deepEqual(values((await reload(await load(number))).predict([[-1, 5]])), [0, want]);
  }
  await assert.rejects(load('Inf'), refusal('bad-file', /JSON/));
});

test("operations are told from layers in Keras 3's .h5 configs, which name no modules", async () => {
  const json = modelConfig({
    shape: [2],
    through: [['Multiply'], ['Reshape', { newshape: [-1] }]],
  });
  json.config.layers[1].inbound_nodes[0].args.push(3);
  const { data, shape } = (await loadModel(json, { weights: [] })).predict([[1, 2]]);
  assert.deepEqual([[...data], shape], [[3, 6], [2]]);
});
