// constantValue, cond, whileLoop and the training flag.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  constantValue,
  containingScope,
  createBuilder,
  kernelsOf,
  nodesOf,
  producers,
} from 'kerasm/graph';
import { assertClose } from '../support/cases.js';
import { floats, loadCase, names, refusal, reload, values } from './support.js';

async function start(shape = [1]) {
  const g = await createBuilder();
  const x = g.input({ shape, name: 'x' });
  const calls = [];
  const spy = (label) =>
    g.layer({ outputShape: (same) => same, call: (input) => calls.push(label) && input });
  return { g, x, calls, spy, isPositive: (tensor) => g.op('greater', g.op('sum', tensor), 0) };
}

test('constantValue', async () => {
  const { g, x, isPositive } = await start([3]);
  assert.deepEqual([true, false, 1, 0].map(constantValue), [true, false, true, false]);
  const folded = [
    g.constant(true),
    isPositive(g.constant([1, -2])),
    g.op('logical_not', g.constant(false)),
  ];
  assert.deepEqual(folded.map(constantValue), [true, false, true]);
  const unknown = [isPositive(x), g.variable(true), isPositive(g.variable([1])), g.training];
  assert.deepEqual(unknown.map(constantValue), [null, null, null, null]);
  for (const other of [2, 'true', null, undefined, [true], {}, g.constant([1, 0])]) {
    assert.throws(() => constantValue(other), refusal('bad-type', /predicate/));
  }
});

test('a constant predicate builds only the branch that is taken', async () => {
  const { g, x } = await start();
  const y = g.cond(g.constant(false), assert.fail, () =>
    g.cond(1, () => g.op('negative', x), assert.fail),
  );
  assert.deepEqual(names(nodesOf(g.model({ inputs: x, outputs: y }))), ['x', 'negative']);
});

test('otherwise both are planned, and only the taken one runs', async () => {
  const { g, x, calls, spy, isPositive } = await start();
  const y = g.cond(
    isPositive(x),
    () => spy('yes')(g.op('square', x)),
    () => spy('no')(x),
  );
  const model = g.model({ inputs: x, outputs: y });
  assert.deepEqual(
    [3, -3, 2].flatMap((value) => values(model.predict([[value]]))),
    [9, -3, 4],
  );
  assert.deepEqual(calls, ['yes', 'no', 'yes']);
});

test('branches nest, hold weights and constants, and are saved', async () => {
  const { g, x, isPositive } = await start();
  const double = g.layer('Dense', { units: 1, weights: [[2], [0]] });
  const flag = g.variable(true, { name: 'flag' });
  const outputs = g.cond(
    isPositive(x),
    () => ({
      y: g.cond(
        flag,
        () => double(double(x)),
        () => x,
      ),
      code: 1,
    }),
    () => ({ code: 2, y: g.op('negative', x) }),
  );
  const model = await reload(g.model({ inputs: x, outputs }));
  assert.deepEqual(model.predict([[3]]), { code: floats([], [1]), y: floats([1, 1], [12]) });
  assert.deepEqual(model.predict([[-3]]), { code: floats([], [2]), y: floats([1, 1], [3]) });
  model.getLayer('flag').setWeights([[0]]);
  assert.deepEqual(values(model.predict([[3]]).y), [3]);
});

test('branches must agree, and their tensors stay inside', async () => {
  const { g, x, isPositive } = await start();
  const when = isPositive(x);
  let inside;
  const wider = () => (inside = g.op('concatenate', [x, x], { axis: 1 }));
  assert.throws(
    () => g.cond(when, wider, () => x),
    refusal('bad-config', /\[null, 2\]/, /\[null, 1\]/),
  );
  assert.throws(
    () =>
      g.cond(
        when,
        () => [x],
        () => ({ x }),
      ),
    refusal('bad-argument', /nest/),
  );
  assert.throws(() => g.cond(when, assert.fail, () => x), assert.AssertionError);
  assert.throws(() => g.op('negative', inside), refusal('bad-graph', /different graphs/));
  assert.deepEqual(
    values(g.model({ inputs: x, outputs: g.op('negative', x) }).predict([[1]])),
    [-1],
  );
});

test('whileLoop runs while its test holds, up to its bound', async () => {
  const { g, x } = await start();
  const isSmall = (value) => g.op('less', g.op('sum', value), 100);
  const step = (value, count) => [g.op('multiply', value, x), g.op('add', count, 1)];
  const built = g.model({
    inputs: x,
    outputs: g.whileLoop(isSmall, step, [x, 0], { maxIterations: 10 }),
  });
  for (const model of [built, await reload(built)]) {
    const run = (value) => model.predict([[value]]).flatMap(values);
    assert.deepEqual(
      [run(3), run(200), run(1)],
      [
        [243, 4],
        [200, 0],
        [1, 10],
      ],
    );
  }
  assert.throws(() => g.whileLoop(isSmall, step, [x, 0]), refusal('bad-argument', /maxIterations/));
  const grow = (value) => g.op('concatenate', [value, value], { axis: 1 });
  assert.throws(
    () => g.whileLoop(isSmall, grow, [x], { maxIterations: 2 }),
    refusal('bad-config', /\[null, 2\]/),
  );
});

test('a node knows the loop or branch that contains it', async () => {
  const { g, x, isPositive } = await start();
  let inner;
  const body = (value) =>
    g.cond(
      isPositive(value),
      () => (inner = g.op('negative', value)),
      () => value,
      { name: 'choice' },
    );
  const outputs = g.whileLoop(() => true, body, [x], { maxIterations: 2, name: 'loop' });
  const inside = (graph, name) => nodesOf(graph).find((node) => node.name === name);
  const copy = await reload(g.model({ inputs: x, outputs }));
  for (const node of [
    producers(inner)[0],
    inside(inside(inside(copy, 'loop'), 'choice'), 'negative'),
  ]) {
    const branch = containingScope(node);
    assert.deepEqual(branch, { kind: 'branch', part: 'then', name: 'choice' });
    assert.deepEqual(containingScope(node, { kind: 'loop' }), {
      kind: 'loop',
      part: 'body',
      name: 'loop',
    });
    assert.equal(containingScope(node, { kind: 'loop', stopAt: branch }), branch);
  }
  assert.equal(containingScope(producers(outputs)[0]), null);
  assert.equal(
    kernelsOf(copy, inside(inside(inside(copy, 'loop'), 'choice'), 'negative')).length,
    1,
  );
});

test('a node knows the kernel that it was fused into', async () => {
  const { model } = await loadCase('sequential.k3');
  const kernels = (name) => kernelsOf(model, producers(model.getLayer(name).output)[0]);
  assert.deepEqual(
    kernels('norm').map(({ nodes }) => names(nodes)),
    [['conv', 'norm', 'relu']],
  );
  assert.deepEqual(kernels('relu'), kernels('conv'));
  assert.deepEqual(kernels('flatten'), []);
});

test('training is a predicate that each plan folds', async () => {
  const { g, x } = await start();
  const model = g.model({
    inputs: x,
    outputs: g.cond(
      g.training,
      () => g.op('negative', x),
      () => x,
    ),
  });
  assert.deepEqual(
    [true, false, undefined].flatMap((training) => values(model.predict([[2]], { training }))),
    [-2, 2, 2],
  );
  assert.deepEqual(kernelsOf(model, nodesOf(model).at(-1)), []);
});

test('training gives seeded dropout and batch statistics', async () => {
  const ones = new Float32Array(200).fill(1);
  async function dropped(keywords, options) {
    const { g, x } = await start([200]);
    const model = g.model({
      inputs: x,
      outputs: g.layer('Dropout', { rate: 0.5, seed: 7 })(x, keywords),
    });
    return values(model.predict(ones, options));
  }
  const trained = await dropped({}, { training: true });
  assert.deepEqual([...new Set(trained)].sort(), [0, 2]);
  assert.deepEqual(await dropped({ training: true }), trained);
  assert.deepEqual(await dropped({ training: false }, { training: true }), [...ones]);
  assert.deepEqual(await dropped({}), [...ones]);

  const { g, x } = await start();
  const norm = g.layer('BatchNormalization', { epsilon: 1e-9 });
  assertClose(
    g.model({ inputs: x, outputs: norm(x) }).predict([[1], [5]], { training: true }),
    floats([2, 1], [-1, 1]),
  );
  const pinned = g.model({ inputs: x, outputs: norm(x, { training: true }) });
  assert.throws(() => pinned.toJSON(), refusal('unsupported', /"batch_normalization"/, /training/));
});

test("in Keras 3's files the caller's flag overrides the stored one, and in Keras 2's it does not", async () => {
  for (const [version, isOverridden] of [
    ['k3', true],
    ['k2', false],
  ]) {
    const { model, inputs } = await loadCase(`nested.${version}`);
    const first = model.subModel({ outputs: 'inner' });
    const [plain, trained] = [false, true].map((training) =>
      values(first.predict(inputs, { training })),
    );
    assert.equal(String(plain) !== String(trained), isOverridden);
  }
});
