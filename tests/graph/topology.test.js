import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  consumers,
  createBuilder,
  findPath,
  inputNodes,
  mapSubgraph,
  nodesOf,
  producers,
  tensorsOf,
  walkBackward,
} from 'kerasm/graph';
import { loadCase, names, refusal } from './support.js';

/** sum = cut(relu(a)) + b, which also waits for log(b). */
async function sample() {
  const g = await createBuilder();
  const [a, b] = ['a', 'b'].map((name) => g.input({ shape: [1], name }));
  const logged = [];
  const log = g.layer(
    { outputShape: (shape) => shape, call: (x) => logged.push(x.data[0]) && x },
    { name: 'log' },
  )(b);
  const relu = g.layer('ReLU', { name: 'relu' })(a);
  const cut = g.op('stop_gradient', relu, { name: 'cut' });
  const sum = g.layer('Add', { name: 'sum' })([cut, b], { after: producers(log) });
  return { g, a, b, relu, sum, logged };
}

test('tensors, producers and consumers', async () => {
  const { g, a, b, relu, sum } = await sample();
  assert.deepEqual(names(tensorsOf(g)), ['a', 'b', 'log', 'relu', 'cut', 'sum']);
  assert.deepEqual(names(producers([sum, relu, sum])), ['sum', 'relu']);
  assert.deepEqual(names(consumers([a, b])), ['log', 'relu', 'sum']);
  assert.deepEqual(names(inputNodes(producers(sum)[0])), ['cut', 'b', 'log']);
  assert.deepEqual([producers([]), consumers(sum), walkBackward([])], [[], [], []]);
});

test('a control input runs, though nothing reads it', async () => {
  const { g, a, b, sum, logged } = await sample();
  g.model({ inputs: [a, b], outputs: sum }).predict([[[1]], [[2]]]);
  assert.deepEqual(logged, [2]);
});

test('each option of the backward walk', async () => {
  const { g, relu, sum } = await sample();
  const walk = (options) => names(walkBackward(sum, options)).join(' ');
  assert.equal(walk(), 'sum cut relu a b');
  assert.equal(walk({ inclusive: false }), 'cut relu a b');
  assert.equal(walk({ within: nodesOf(g).slice(3) }), 'sum cut relu');
  assert.equal(walk({ within: [] }), '');
  assert.equal(walk({ where: (node) => node.className !== 'ReLU' }), 'sum cut b');
  assert.equal(walk({ stopAt: relu }), 'sum cut b');
  assert.equal(walk({ controlInputs: true }), 'sum cut relu a b log');
  assert.equal(walk({ onlyDifferentiable: true }), 'sum cut b');
});

test('paths and subgraphs', async () => {
  const { a, b, relu, sum } = await sample();
  assert.equal(findPath(a, sum).text, '"a" -> "relu" -> "cut" -> "sum"');
  assert.deepEqual(findPath(a, relu).tensors, [a, relu]);
  assert.equal(findPath(b, relu), null);
  const { nodes, inputs } = mapSubgraph(sum, { sources: relu });
  assert.deepEqual([names(nodes), inputs], [['cut', 'log', 'sum'], [b]]);
  assert.throws(
    () => mapSubgraph(sum, { allowedInputs: b }),
    refusal('bad-graph', /"a" -> "relu" -> "cut" -> "sum"/),
  );
});

test('a loaded model and its nested models can be walked', async () => {
  const { model } = await loadCase('nested.k3');
  assert.deepEqual(names(walkBackward(model.outputs)), ['inner', 'middle', 'inner', 'x']);
  assert.deepEqual(names(nodesOf(producers(model.outputs)[0])), [
    'in',
    'dense',
    'norm',
    'drop',
    'sum',
  ]);
  assert.equal(
    findPath(model.getLayer('inner/dense').output, model.getLayer('inner/sum').output).tensors
      .length,
    4,
  );
});

test('things from different graphs cannot be mixed', async () => {
  const [one, other] = [await sample(), await sample()];
  const { model } = await loadCase('nested.k3');
  const mixed = refusal('bad-graph', /different graphs/);
  assert.throws(() => findPath(one.a, other.sum), mixed);
  assert.throws(() => consumers([one.a, model.inputs[0]]), mixed);
  assert.throws(() => walkBackward(one.sum, { stopAt: other.a }), mixed);
  assert.throws(
    () => mapSubgraph(model.outputs, { sources: model.getLayer('inner/dense').output }),
    mixed,
  );
  assert.throws(() => producers({ name: 'a' }), refusal('bad-argument', /tensor/));
});
