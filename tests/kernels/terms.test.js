// The vector loops for element-wise terms, against JavaScript's own arithmetic.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { randomSource } from './trials.js';

const g = await createBuilder();
after(() => g.dispose());
const { between, pick, tensor } = randomSource(1);
const COUNT = 1331;

function modelOf(operands, build) {
  const inputs = operands.map(() => g.input({ shape: [COUNT] }));
  const model = g.model({ inputs, outputs: build(...inputs) });
  return [model, operands.map((data) => ({ data, shape: [1, COUNT] }))];
}

function run(operands, build) {
  const [model, inputs] = modelOf(operands, build);
  const { data } = model.predict(inputs);
  model.dispose();
  return [...data];
}

const ODD = [0, -0, 1, -1, 8, 1000, 1e-40, 3e38, Infinity, -Infinity, Number.NaN];
const floats = () =>
  tensor(COUNT).data.map((v) =>
    between(0, 9) ? v * pick(1e-9, 0.01, 1, 5, 90, 1e7) : pick(...ODD),
  );

/** By its series of positive terms, which shares nothing with the kernel's formula. */
function erf(x) {
  if (Math.abs(x) > 6) return Math.sign(x);
  let [term, total] = [x, x];
  for (let n = 1; n < 200; n++) {
    term *= (2 * x * x) / (2 * n + 1);
    total += term;
  }
  return (2 * total * Math.exp(-x * x)) / Math.sqrt(Math.PI);
}

const FUNCTIONS = {
  ...Object.fromEntries(
    'sin cos tan sinh cosh expm1 log1p log2 log10 cbrt trunc hypot'
      .split(' ')
      .map((name) => [name, Math[name]]),
  ),
  ...Object.fromEntries(
    'sin cos tan sinh cosh tanh tan2'.split(' ').map((name) => [`arc${name}`, Math[`a${name}`]]),
  ),
  erf,
  exp2: (x) => 2 ** x,
  power: (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y),
  mod: (x, y) => (x % y !== 0 && x % y < 0 !== y < 0 ? (x % y) + y : x % y),
};

function check(name, operands) {
  run(operands, (...inputs) => g.op(name, ...inputs)).forEach((found, at) => {
    const given = operands.map((values) => values[at]);
    const want = Math.fround(FUNCTIONS[name](...given));
    const isClose = want !== 0 && Math.abs(found - want) <= 2 ** -22 * Math.abs(want);
    assert(Object.is(found, want) || isClose, `${name}(${given}) is ${found}, not ${want}`);
  });
}

for (const [name, exact] of Object.entries(FUNCTIONS)) {
  test(`${name} is within the last two bits of a float`, () =>
    check(name, Array.from({ length: exact.length }, floats)));
}

test('whole results come out whole', () => {
  const steps = Float32Array.from({ length: COUNT }, (_, at) => at % 11);
  const [twos, tens] = [2, 10].map((base) => steps.map((step) => base ** step));
  assert.deepEqual(
    run([twos], (x) => g.op('log2', x)),
    [...steps],
  );
  assert.deepEqual(
    run([tens], (x) => g.op('log10', x)),
    [...steps],
  );
  assert.deepEqual(
    run([steps], (x) => g.op('power', 10, x)),
    [...tens],
  );
});

test('functions are as exact where their forms begin and end', () => {
  const edges = [
    2 ** -126,
    2 ** -24,
    1 - 2 ** -24,
    1 + 2 ** -23,
    Math.SQRT2,
    Math.PI / 2,
    Math.PI,
    4,
    20,
    88,
    88.7,
    89.4,
    999_999,
    2 ** 24,
    3.4e38,
  ];
  const x = Float32Array.from(
    { length: COUNT },
    (_, at) => edges[at % edges.length] * (at % 2 ? -1 : 1),
  );
  for (const [name, exact] of Object.entries(FUNCTIONS)) if (exact.length === 1) check(name, [x]);
});

test('a cast to float16 rounds halves to even, and overflows', () => {
  const pairs = [
    [1 + 2 ** -11, 1],
    [1 + 3 * 2 ** -11, 1 + 2 ** -9],
    [2 ** -25, 0],
    [3 * 2 ** -25, 2 ** -23],
    [65_519, 65_504],
    [65_520, Infinity],
    [3e38, Infinity],
    [Infinity, Infinity],
    [Number.NaN, Number.NaN],
  ];
  const [x, want] = [0, 1].map((side) =>
    Float32Array.from(
      { length: COUNT },
      (_, at) => pairs[at % pairs.length][side] * (at % 2 ? -1 : 1),
    ),
  );
  assert.deepEqual(
    run([x], (a) => g.op('cast', a, 'float16')),
    [...want],
  );
});

const COMPARISONS = {
  equal: (a, b) => a === b,
  not_equal: (a, b) => a !== b,
  less: (a, b) => a < b,
  less_equal: (a, b) => a <= b,
  greater: (a, b) => a > b,
  greater_equal: (a, b) => a >= b,
};

test('floats compare and select as in IEEE 754', () => {
  const [x, y] = [0, 1].map(() => tensor(COUNT).data.map(() => pick(...ODD)));
  for (const [name, holds] of Object.entries(COMPARISONS)) {
    const want = Array.from(x, (a, at) => (holds(a, y[at]) ? a : y[at]));
    assert.deepEqual(
      run([x, y], (a, b) => g.op('where', g.op(name, a, b), a, b)),
      want,
      name,
    );
  }
});

const ARITHMETIC = {
  ...COMPARISONS,
  add: (a, b) => a + b,
  subtract: (a, b) => a - b,
  multiply: (a, b) => a * b,
  maximum: (a, b) => BigInt(Math.max(Number(a), Number(b))),
  minimum: (a, b) => BigInt(Math.min(Number(a), Number(b))),
  bitwise_and: (a, b) => a & b,
  bitwise_or: (a, b) => a | b,
  bitwise_xor: (a, b) => a ^ b,
  mod: (a, b) => ((a % b) + b) % b,
  floor_divide: (a, b) => (a - (((a % b) + b) % b)) / b,
};

for (const dtype of ['int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64']) {
  test(`casts to ${dtype} and its arithmetic wrap`, () => {
    const bits = Number(dtype.match(/\d+/));
    const wrap = (value) => BigInt[dtype[0] === 'u' ? 'asUintN' : 'asIntN'](bits, BigInt(value));
    const x = tensor(COUNT).data.map((v, at) => v * pick(9, 300, at > 1200 ? 1e10 : 1e9));
    const y = x.map(() => between(1, 100));
    for (const [name, exact] of Object.entries(ARITHMETIC)) {
      const got = run([x, y], (...both) => g.op(name, ...both.map((a) => g.op('cast', a, dtype))));
      const want = Array.from(x, (a, at) => wrap(exact(wrap(Math.trunc(a)), wrap(y[at]))));
      assert.deepEqual(got.map(BigInt), want, name);
    }
  });
}

test('a long chain of element-wise ops is one step', () => {
  const x = tensor(COUNT).data;
  const shifts = Array.from({ length: 10 }, (_, at) => at / 8);
  const [model, inputs] = modelOf([x], (first) =>
    shifts.reduce(
      (y, shift) => g.op('maximum', g.op('subtract', g.op('multiply', y, -0.5), shift), first),
      first,
    ),
  );
  const want = x.map((first) =>
    shifts.reduce((y, shift) => Math.max(Math.fround(-0.5 * y - shift), first), first),
  );
  assert.deepEqual(model.predict(inputs).data, want);
  assert.equal(model.profile(inputs).length, 1);
  model.dispose();
});
