// Steps overwrite their inputs, and branches and loops work where their operands lie. Random
// programs are run here beside plain JavaScript, which never shares an array.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { allocationCount } from '../endurance/instances.js';
import { loadLayer } from '../layers/models.js';
import { floats, planOf, randomFrom, refusal, values } from './support.js';

const SIZE = 6;
const PROGRAMS = 300;

const plain = {
  add: (a, b) => a.map((value, at) => (value + b[at]) % 17),
  most: (a, b) => a.map((value, at) => Math.max(value, b[at])),
  view: (a) => a,
  flip: (a) => a.toReversed(),
  patch: (a, b, c) => a.toSpliced(c[0] % 5, 2, ...b.slice(c[1] % 5, (c[1] % 5) + 2)),
  cond: (a, yes, no) => (a[0] > 8 ? yes() : no()),
  loop: (turns, body, start) => Array.from({ length: turns }).reduce((held) => body(held), start),
};

function built(g) {
  const entry = (a, at) =>
    g.op('reshape', g.op('slice', a, [0, at], { shape: [1, 1] }), { newshape: [] });
  const position = (a, at) => g.op('cast', g.op('mod', entry(a, at), 5), { dtype: 'int32' });
  return {
    add: (a, b) => g.op('mod', g.op('add', a, b), 17),
    most: (a, b) => g.op('maximum', a, b),
    view: (a) => g.op('reshape', g.op('reshape', a, { newshape: [2, 3] }), { newshape: [1, SIZE] }),
    flip: (a) => g.op('flip', a, { axis: 1 }),
    patch: (a, b, c) =>
      g.op(
        'slice_update',
        a,
        [0, position(c, 0)],
        g.op('slice', b, [0, position(c, 1)], { shape: [1, 2] }),
      ),
    cond: (a, yes, no) => g.cond(g.op('greater', entry(a, 0), 8), yes, no),
    loop: (turns, body, start) =>
      g
        .whileLoop(
          (turn) => g.op('less', turn, turns),
          (turn, ...held) => [g.op('add', turn, 1), ...body(held)],
          [0, ...start],
          { maxIterations: 9 },
        )
        .slice(1),
  };
}

/** Applies random steps to `given`, and returns `count` of all the values. One seed, one program. */
function evaluate(ops, seed, given, count, depth) {
  const random = randomFrom(seed);
  const known = [...given];
  const some = (length) => Array.from({ length }, () => random.pick(known));
  for (let steps = random.below(6); steps > 0; steps--) {
    const kind = random.pick(['add', 'most', 'view', 'flip', 'patch', 'patch', 'cond', 'loop']);
    const [first, second, width] = [random.below(1e9), random.below(1e9), 1 + random.below(3)];
    const outer = some(2);
    const part = (own, held = []) =>
      evaluate(ops, own, [...held, ...held, ...outer], width, depth - 1);
    if (kind === 'cond' && depth) {
      known.push(
        ...ops.cond(
          random.pick(known),
          () => part(first),
          () => part(second),
        ),
      );
    } else if (kind === 'loop' && depth) {
      known.push(...ops.loop(second % 4, (held) => part(first, held), some(width)));
    } else if (kind !== 'cond' && kind !== 'loop') {
      known.push(ops[kind](...some(3)));
    }
  }
  return Array.from({ length: count }, () => random.pick(known.slice(-4)));
}

test('random programs give what plain JavaScript gives', async () => {
  for (let seed = 1; seed <= Number(process.env.PROGRAMS ?? PROGRAMS); seed++) {
    const g = await createBuilder();
    const inputs = [0, 1].map(() => g.input({ shape: [SIZE], batchSize: 1 }));
    const fixed = [3, 1, 4, 1, 5, 9];
    const outputs = evaluate(built(g), seed, [g.constant([fixed]), ...inputs], 3, 2);
    const model = g.model({ inputs, outputs });
    const random = randomFrom(-seed);
    for (let turn = 0; turn < 3; turn++) {
      const data = inputs.map(() => fixed.map(() => random.below(17)));
      const got = model.predict(data.map((row) => floats([1, SIZE], row)));
      assert.deepEqual(
        got.map(values),
        evaluate(plain, seed, [fixed, ...data], 3, 2),
        `seed ${seed}`,
      );
    }
    for (const owner of [model, g]) owner.dispose();
  }
});

async function positioned(build) {
  const g = await createBuilder();
  const x = g.input({ shape: [4], batchSize: 1 });
  const at = g.input({ shape: [], batchSize: 1, dtype: 'int32' });
  const outputs = build(g, x, g.op('reshape', at, { newshape: [] }));
  const model = g.model({ inputs: [x, at], outputs });
  return { model, run: (position) => values(model.predict([[[1, 2, 3, 4]], [position]])) };
}

test('an update stays inside its target, as in Keras, and makes no new plan', async () => {
  const { model, run } = await positioned((g, x, at) =>
    g.op('slice_update', x, [0, at], g.constant([[8, 9]])),
  );
  assert.deepEqual(run(0), [8, 9, 3, 4]);
  const before = allocationCount();
  assert.deepEqual([1, 2, 3].map(run), [
    [1, 8, 9, 4],
    [1, 2, 8, 9],
    [1, 2, 8, 9],
  ]);
  assert.equal(allocationCount(), before);
  assert.match(planOf(model, [1, 4], [1]).at(-2), /= update slice\(%0, .* in place/);
});

test('an update through a view leaves a value that a branch also gives', async () => {
  const { run } = await positioned((g, x, at) => {
    const both = () => {
      const sum = g.op('add', x, 10);
      const flat = g.op('reshape', sum, { newshape: [4] });
      return [g.op('slice_update', flat, [at], g.constant([0])), sum];
    };
    return g.op('subtract', ...g.cond(g.op('greater', at, 0), both, both));
  });
  assert.deepEqual(run(1), [0, -12, 0, 0]);
});

test('a slice past the end fails, and the model stays usable', async () => {
  const { run } = await positioned((g, x, at) => g.op('slice', x, [0, at], { shape: [1, 2] }));
  assert.throws(() => run(3), refusal('bad-input', /"slice"/));
  assert.deepEqual(run(2), [3, 4]);
});

test("a recurrent layer's state is updated where it lies", async () => {
  const g = await createBuilder({ seed: 1 });
  const x = g.input({ shape: [3, 2], batchSize: 1 });
  const model = g.model({ inputs: x, outputs: g.layer('LSTM', { units: 4, stateful: true })(x) });
  const steps = planOf(model, [1, 3, 2]).filter((line) => line.includes(' state'));
  assert.equal(steps.length, 4);
  for (const line of steps) assert.match(line, / in place/);
});

test('a custom layer that resets the states leaves those that were returned', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [1, 1], batchSize: 1 });
  const weights = [floats([1, 1], [2]), floats([1, 1], [1])];
  const config = { units: 1, activation: 'linear', useBias: false, weights };
  const [y, state] = g.layer('SimpleRNN', { ...config, stateful: true, returnState: true })(x);
  const reset = g.layer({
    outputShape: (shape) => shape,
    call(given) {
      model.resetStates();
      return given;
    },
  });
  const model = g.model({ inputs: x, outputs: [reset(y), state] });
  assert.deepEqual(model.predict([[[3]]]).map(values), [[6], [6]]);
});

test('a stack of cells keeps its states when its last cell fails', async () => {
  const Positive = {
    outputShape: (shape) => [shape, shape],
    call(x) {
      if (x.data[0] < 0) throw new Error('It is negative.');
      return [x, x];
    },
  };
  const cells = [
    { class_name: 'SimpleRNNCell', config: { units: 1, activation: 'linear', use_bias: false } },
    { class_name: 'Positive', config: { units: 1 } },
  ];
  const config = { cell: { class_name: 'StackedRNNCells', config: { cells } }, stateful: true };
  const weights = [floats([1, 1], [1]), floats([1, 1], [1])];
  const model = await loadLayer('RNN', config, [[1, 1, 1]], {
    weights,
    customObjects: { Positive },
  });
  assert.deepEqual(values(model.predict([[[3]]])), [3]);
  assert.throws(() => model.predict([[[-9]]]), /It is negative/);
  assert.deepEqual(values(model.predict([[[4]]])), [7]);
});
