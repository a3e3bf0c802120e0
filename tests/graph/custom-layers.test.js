import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { assertClose } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { fixture, floats, refusal, reload, values } from './support.js';

const cube = ({ data }) => data.map((value) => value ** 3);

/** As in fixtures/generate/graph.py. */
class Scale {
  constructor({ offset }) {
    this.offset = offset;
  }

  weights([, width]) {
    return [
      { name: 'factors', shape: [width] },
      { name: 'dense/kernel', shape: [width, 2] },
    ];
  }

  call({ data, shape: [rows, width] }, { weights }) {
    const result = new Float32Array(2 * rows);
    data.forEach((value, at) => {
      const [row, column] = [Math.floor(at / width), at % width];
      const scaled = value * weights.factors.data[column] + this.offset;
      for (const unit of [0, 1])
        result[2 * row + unit] += scaled * weights['dense/kernel'].data[2 * column + unit];
    });
    return { data: result, shape: [rows, 2] };
  }
}

const withLayer = (layer, shape = [2]) =>
  loadModel(modelConfig({ shape, through: [['Mine'], ['ReLU']] }), {
    weights: [],
    customObjects: { Mine: layer },
  });

for (const version of ['k2', 'k3']) {
  test(`a saved custom layer and activation run, by class or layer name (${version})`, async () => {
    const path = fixture(`custom.${version}.keras`);
    const { x, y } = JSON.parse(readFileSync(fixture(`custom.${version}.json`), 'utf8'));
    for (const customObjects of [
      { cube, Scale },
      { cube, scale: Scale },
    ]) {
      const model = await loadModel(path, { customObjects });
      assertClose(model.predict(x), floats([2, 1], y.flat()));
      assertClose((await reload(model, { customObjects })).predict(x), floats([2, 1], y.flat()));
      const g = await createBuilder();
      const input = g.input({ shape: [3] });
      assertClose(
        g.model({ inputs: input, outputs: g.layer(model)(input) }).predict(x),
        floats([2, 1], y.flat()),
      );
    }
    await assert.rejects(
      loadModel(path, { customObjects: { cube } }),
      refusal('unsupported', /Scale/, /customObjects/),
    );
    await assert.rejects(
      loadModel(path, { customObjects: { cube: 3 } }),
      refusal('bad-argument', /"cube"/),
    );
  });
}

test('output shapes are found by trying the function, or taken from outputShape', async () => {
  const halve = ({ data, shape }) => ({
    data: data.filter((_, at) => at % 2),
    shape: [shape[0], shape[1] / 2],
  });
  const fixed = await withLayer(halve, [4]);
  assert.deepEqual(fixed.outputs[0].shape, [null, 2]);
  const open = await withLayer(halve, [null]);
  assert.deepEqual(open.outputs[0].shape, [null, null]);
  assert.deepEqual(open.predict([[1, 2, 3, 4, 5, 6]]), floats([1, 3], [2, 4, 6]));

  const doubled = await withLayer(({ data, shape: [rows] }) => ({
    data: [...data, ...data],
    shape: [2 * rows, 2],
  }));
  assert.deepEqual(doubled.predict([[1, 2]]), floats([2, 2], [1, 2, 1, 2]));

  let tries = 0;
  const counted = await withLayer((x) => ++tries && halve(x), [4]);
  tries = 0;
  counted.predict(new Float32Array(12));
  assert.equal(tries, 1);

  let calls = 0;
  const stated = await withLayer({ outputShape: ([rows]) => [rows, 1], call: () => [++calls] });
  assert.deepEqual(stated.predict([[1, 2]]), floats([1, 1], [1]));
  assert.throws(
    () =>
      stated.predict([
        [1, 2],
        [3, 4],
      ]),
    refusal('host-failed', /"x_1"/, /1 values/, /\[2,1\]/),
  );
});

test('it gets training, the mask and keywords, and may give several outputs', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [2], dtype: 'int32' });
  let seen;
  const spy = g.layer({
    supportsMasking: true,
    call(input, context) {
      seen = context;
      return [input, input];
    },
  });
  const [y] = spy(g.layer('Embedding', { inputDim: 3, outputDim: 1, maskZero: true })(x), {
    ids: x,
    gain: 2,
  });
  const model = g.model({ inputs: x, outputs: y });
  model.predict([[1, 0]], { training: true });
  assert.deepEqual(
    [seen.training, values(seen.mask), values(seen.kwargs.ids), seen.kwargs.gain],
    [true, [1, 0], [1, 0], 2],
  );
  assert.deepEqual(values(model.computeMask([[0, 2]])), [0, 1]);
  model.predict([[1, 0]]);
  assert.equal(seen.training, false);
});

test('in the builder it has weights of its own, and is saved by name', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [2] });
  const shift = {
    weights: [{ name: 'by', shape: [2], initializer: 'ones' }],
    call: ({ data }, { weights }) => data.map((value, at) => value + weights.by.data[at % 2]),
  };
  const model = g.model({ inputs: x, outputs: g.layer(shift, { name: 'shift' })(x) });
  assert.deepEqual(values(model.predict([[1, 2]])), [2, 3]);
  model.setWeights([[10, 20]]);
  assert.deepEqual(
    values((await reload(model, { customObjects: { shift } })).predict([[1, 2]])),
    [11, 22],
  );
  await assert.rejects(reload(model), refusal('unsupported', /"shift"/, /customObjects/));
});

test('if it throws, the model stays usable', async () => {
  const cause = new Error('not today');
  let fails = true;
  const model = await withLayer((x) => {
    if (fails) throw cause;
    return x;
  });
  assert.throws(
    () => model.predict([[1, 2]]),
    (error) => refusal('host-failed', /"x_1"/, /not today/)(error) && error.cause === cause,
  );
  fails = false;
  assert.deepEqual(values(model.predict([[1, -2]])), [1, 0]);
});

const keepingShape = (call) => ({ outputShape: (shape) => shape, call });

test('it may call predict on its own model, and on one that grows memory', async () => {
  const large = await withLayer(
    keepingShape((x) => x),
    [1 << 20],
  );
  const model = await withLayer(
    keepingShape(({ data: [count, total] }) => {
      large.predict(new Float32Array(count << 20 || 1 << 20));
      assert.throws(() => model.predict([[1]]), refusal('bad-input'));
      return count ? [count, total + model.predict([[count - 1, 10]]).data[1]] : [0, 0];
    }),
  );
  assert.deepEqual(values(model.predict([[3, 1]])), [3, 21]);
  assert.throws(
    () => model.predict([[Number.NaN, 1]], { training: 'yes' }),
    refusal('bad-argument', /training/),
  );
});

test('calling its own model for ever is an error', async () => {
  const model = await withLayer(keepingShape((x) => (x.data[0] ? model.predict(x) : x)));
  assert.throws(() => model.predict([[1, 1]]), refusal('limit', /deep/));
  assert.deepEqual(values(model.predict([[0, 1]])), [0, 1]);
});

test('setWeights and dispose from inside it wait for the prediction to end', async () => {
  const g = await createBuilder();
  const x = g.input({ shape: [1] });
  let interfere;
  const meddler = g.layer(keepingShape((input) => interfere() ?? input));
  const model = g.model({
    inputs: x,
    outputs: g.layer('Dense', { units: 1, weights: [[2], [0]] })(meddler(x)),
  });
  g.dispose();
  interfere = () => model.setWeights([[5], [0]]);
  assert.deepEqual(values(model.predict([[1]])), [2]);
  interfere = () => model.dispose();
  assert.deepEqual(values(model.predict([[1]])), [5]);
  assert.throws(() => model.predict([[1]]), refusal('disposed'));
});

for (const version of ['k2', 'k3']) {
  test(`weights of one shape are bound by name where the file has names (${version})`, async () => {
    const predictWith = async (...names) => {
      const Affine = {
        weights: names.map((name) => ({ name, shape: [2] })),
        call: ({ data }, { weights: { gain, factor = gain, shift } }) =>
          data.map((value, at) => value * factor.data[at] + shift.data[at]),
      };
      const path = fixture(`named-weights.${version}.h5`);
      return values((await loadModel(path, { customObjects: { Affine } })).predict([[2, 2]]));
    };
    assert.deepEqual(await predictWith('gain', 'shift'), [14, 26]);
    assert.deepEqual(await predictWith('shift', 'gain'), [14, 26]);
    assert.deepEqual(await predictWith('shift', 'factor'), [14, 26]);
  });
}
