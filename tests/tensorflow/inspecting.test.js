// Looking into a graph, and cutting it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import {
  constantValue,
  consumers,
  containingScope,
  createBuilder,
  findPath,
  mapSubgraph,
  nodesOf,
  producers,
  walkBackward,
} from 'kerasm/graph';
import { assertClose, readCase } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { ROOT } from '../support/digits.js';
import { compiled } from '../support/modules.js';
import { constant, graph, node, open, placeholder } from './graphs.js';

const namesOf = (parts) => parts.map(({ name }) => name);

const SMALL = graph([
  placeholder('a', [null, 2]),
  placeholder('b', [null, 2]),
  constant('scale', [2], [2, 3]),
  constant('yes', [], [true], 'DT_BOOL'),
  node('check', 'Assert', ['yes']),
  node('scaled', 'Mul', ['a', 'scale', '^check']),
  node('held', 'StopGradient', ['b']),
  node('sum', 'AddV2', ['scaled', 'held']),
]);

test('inputs and outputs have the keys of the signature', async (t) => {
  const { model } = await open(t, 'graph-files/export.k3');
  assert.deepEqual(model.inputs, [
    { name: 'Size', shape: [null, 1], dtype: 'float32' },
    { name: 'image', shape: [null, 4, 4, 1], dtype: 'float32' },
  ]);
  assert.deepEqual(namesOf(model.outputs), ['features', 'label']);
  assert.deepEqual(model.computeOutputShape({ Size: [7, 1], image: [7, 4, 4, 1] }), {
    features: [7, 3],
    label: [7, 2],
  });
  assert.equal(model.countParams(), 4 * 3 + 3 + 3 * 2 + 2);
  assert.match(model.summary(), /conv_1\/convolution \(Conv2D\) +\(None, 3, 3, 3\) +12 /);
  assert.doesNotMatch(model.summary(), /Identity|ReadVariableOp|Trainable/);
});

test('the walks', async () => {
  const model = await loadModel(SMALL);
  const { a, yes, scaled, held, sum } = Object.fromEntries(
    nodesOf(model).map((each) => [each.name, each]),
  );
  const sorted = (nodes) => namesOf(nodes).sort().join(' ');
  assert.deepEqual([sum.className, sum.depth, a.depth], ['AddV2', 0, 2]);
  assert.deepEqual(producers(sum.inputs), [scaled, held]);
  assert.deepEqual(consumers(model.inputs[0]), [scaled]);
  assert.deepEqual(namesOf(scaled.controlInputs), ['check']);
  assert.equal(sorted(walkBackward(scaled)), 'a scale scaled');
  assert.equal(sorted(walkBackward(scaled, { controlInputs: true })), 'a check scale scaled yes');
  assert.equal(sorted(walkBackward(sum, { onlyDifferentiable: true })), 'a held scale scaled sum');
  assert.equal(sorted(walkBackward(sum, { where: (each) => each !== scaled })), 'b held sum');
  assert.equal(findPath(model.inputs[0], model.outputs[0]).text, '"a" -> "scaled" -> "sum"');
  assert.deepEqual(namesOf(mapSubgraph(sum.outputs, { sources: scaled.outputs }).inputs), ['b']);
  assert.deepEqual(
    [yes, a].map(({ outputs }) => constantValue(outputs[0])),
    [true, null],
  );
});

test('containingScope tells the branch and the loop around a node', async (t) => {
  const { model } = await open(t, 'graph-flow/branch_in_a_loop.tf2');
  const loop = nodesOf(model).find(({ className }) => className === 'While');
  const branch = nodesOf(loop).find(({ className }) => className === 'If');
  const halving = nodesOf(branch).find(({ className }) => className === 'Mul');
  assert.equal(containingScope(loop), null);
  assert.deepEqual(containingScope(halving), { kind: 'branch', part: 'else', name: branch.name });
  assert.deepEqual(containingScope(halving, { kind: 'loop' }), {
    kind: 'loop',
    part: 'body',
    name: loop.name,
  });
  assert.throws(() => model.subModel({ outputs: halving.outputs[0] }), /inside a branch or loop/);
});

test('a sub-model lies between named tensors, and outlives its source', async () => {
  const model = await loadModel(SMALL);
  const front = model.subModel({ inputs: 'a', outputs: { first: 'scaled:0' } });
  const back = model.subModel({ inputs: ['scaled', model.inputs[1]], outputs: ['sum'] });
  assert.throws(() => model.subModel({ inputs: 'a', outputs: 'sum' }), /needs the input "b"/);
  assert.throws(() => model.subModel({ outputs: 'summ' }), /No tensor "summ"/);
  assert.throws(() => model.subModel({ inputs: ['a', 'a:0'], outputs: 'scaled' }), /twice/);
  model.dispose();
  const { first } = front.predict([[1, 1]]);
  assert.deepEqual([...first.data], [2, 3]);
  assert.deepEqual([...back.predict([first, [[10, 20]]])[0].data], [12, 23]);
  assert.deepEqual([front.countParams(), back.countParams()], [2, 0]);
});

test('a profile covers what follows a size that depends on data', async (t) => {
  const { model, runs } = await open(t, 'graph-flow/sizes_from_data.tf2');
  const steps = model.profile(runs[0].inputs);
  assert(steps.some(({ kernel, layers }) => kernel === 'eager' && /Where/.test(layers[0])));
  assert(steps.some(({ kernel }) => kernel === 'fft'));
  assertClose(model.predict(runs[0].inputs), runs[0].outputs);
});

test('what has no meaning for a graph says so', async () => {
  const model = await loadModel(SMALL);
  const x = { a: [[1, 2]], b: [[3, 4]] };
  const uses = [
    () => model.layers,
    () => model.getLayer('sum'),
    () => model.toJSON(),
    () => model.predict(x, { training: true }),
    () => model.computeMask(x),
    () => model.computeLosses(x),
    () => model.addLoss(model.outputs[0]),
    () => model.setWeights(model.getWeights()),
    () => model.resetStates(),
    () => model.save(),
    async () => (await createBuilder()).layer(model),
  ];
  for (const use of uses)
    await assert.rejects(async () => use(), /no meaning for a TensorFlow graph/, `${use}`);
  assert.deepEqual([...model.predict(x).data], [5, 10]);
});

test('parts of a graph and of a Keras model do not mix, even in one instance', async () => {
  const graphModule = compiled('graph');
  const options = { wasm: () => graphModule };
  const keras = await loadModel(modelConfig({ shape: [2] }), options);
  const [first, second] = [await loadModel(SMALL, options), await loadModel(SMALL, options)];
  assert.throws(() => first.subModel({ outputs: keras.outputs[0] }), /different graphs/);
  assert.throws(() => first.subModel({ outputs: second.outputs[0] }), /another graph/);
  assert.throws(() => findPath(first.inputs[0], second.outputs[0]), /different graphs/);
});

test('the command line', () => {
  const [path] = readCase('graph-files/export.k3').paths;
  const run = (args, input) =>
    spawnSync(process.execPath, [join(ROOT, 'js/dist/cli.js'), ...args], {
      input,
      encoding: 'utf8',
    }).stdout;
  assert.match(run(['summary', path]), /Total params: 23/);
  assert.match(run(['check', path]), /it can run/);
  assert.match(run(['plan', path]), /convolution.*swish/);
  assert.match(run(['predict', path, '-', '--signature', 'twice'], '[[1, 2.5]]'), /2,\s*5/);

  // It takes a scalar, and gives a list whose length depends on that.
  const [growing] = readCase('graph-flow/state_that_grows.tf2').paths;
  assert.equal(run(['predict', growing, '-', '--to', 'jsonl'], '[0, 2]'), '[1]\n[1,2,4]\n');
});
