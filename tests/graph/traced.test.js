import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { checkModel, createBuilder } from 'kerasm/graph';
import { assertClose, readCase } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { ROOT } from '../support/digits.js';
import { liveBytes, ownerOf, planOf, refusal, values } from './support.js';
import * as classes from './traced-classes.js';

const customObjects = { ...classes };

function saved(name) {
  const { paths, runs } = readCase(`../traced/${name}`);
  return { runs, file: (fileName) => join(dirname(paths[0]), fileName) };
}

function assertRuns(model, runs) {
  for (const { inputs, outputs, trained } of runs) {
    assertClose(model.predict(inputs), outputs);
    if (trained) assertClose(model.predict(inputs, { training: true }), trained);
  }
}

/** A model of one layer of a class with these methods. */
function modelOf(methods, { shape = [2], config, weights = [] } = {}) {
  class Mine {}
  Object.assign(Mine.prototype, methods);
  const json = modelConfig({ shape, through: [['Mine', config]] });
  return loadModel(json, { weights, customObjects: { Mine } });
}

for (const [name, model, weights] of [
  ['classifier.k3', 'model.keras'],
  ['classifier.k3', 'model.h5'],
  ['classifier.k2', 'model.keras'],
  ['classifier.k2', 'model.h5'],
  ['classifier.k2', 'model.json', 'checkpoint-1.index'],
  ['subclassed.k3', 'model.keras'],
  ['subclassed.k2', 'model.keras'],
  ['subclassed.k2', 'model.json', 'checkpoint-1.index'],
  ['subclassed.k2', 'model.json', 'legacy.h5'],
]) {
  test(`traced classes give Keras's outputs for ${name}/${weights ?? model}`, async () => {
    const { file, runs } = saved(name);
    class Net extends classes.Net {
      inputs = weights && ((g) => g.input({ shape: [3] }));
    }
    const options = { customObjects: { ...classes, Net }, weights: weights && file(weights) };
    assertRuns(await loadModel(file(model), options), runs);
  });
}

test('a class and its config stand for the architecture of a file of weights alone', async () => {
  const { file, runs } = saved('subclassed.k2');
  class Net extends classes.Net {
    inputs = (g) => g.input({ shape: [3] });
  }
  for (const name of ['checkpoint-1.index', 'legacy.h5']) {
    const json = { class_name: 'Net', config: { width: 4, depth: 2 } };
    assertRuns(await loadModel(json, { weights: file(name), customObjects: { Net } }), runs);
  }
});

test('traced classes run on threads', async () => {
  const { file, runs } = saved('classifier.k3');
  const model = await loadModel(file('model.keras'), { customObjects, threads: 2 });
  assert.equal(ownerOf(model).engine.threads, 2);
  assertRuns(model, runs);
  model.dispose();
});

test('a class that holds itself is past a limit', async () => {
  class Mine {
    constructor(g) {
      this.inner = g.layer(Mine);
    }

    trace() {}
  }
  const json = modelConfig({ shape: [2], through: [['Mine']] });
  await assert.rejects(loadModel(json, { weights: [], customObjects: { Mine } }), refusal('limit'));
});

test('a subclassed model lists its layers, which can be tapped', async () => {
  const { file, runs } = saved('subclassed.k3');
  const model = await loadModel(file('model.keras'), { customObjects });
  const head = model.subModel({ outputs: 'head' });
  assert.deepEqual(model.subModel({ outputs: 'stem' }).predict(runs[0].inputs).shape, [2, 4]);
  model.dispose();
  assertClose(head.predict(runs[0].inputs), runs[0].outputs);
});

test('a traced block has the plan of the same built-in layers', async () => {
  const config = { width: 8, heads: 2, hidden: 16 };
  const g = await createBuilder();
  const x = g.input({ shape: [5, 8] });
  const norm = () => g.layer('LayerNormalization', { epsilon: 1e-6 });
  const attended = g.layer('MultiHeadAttention', { numHeads: 2, keyDim: 8 })(x, { value: x });
  const y = norm()(g.op('add', x, attended));
  const hidden = g.layer('Dense', { units: 16, activation: 'relu' })(y);
  const outputs = norm()(g.op('add', y, g.layer('Dense', { units: 8 })(hidden)));
  const built = g.model({ inputs: x, outputs });
  const all = built.getWeights();
  const weights = [all.slice(0, 8), all.slice(10, 14), all.slice(8, 10), all.slice(14)].flat();
  const json = modelConfig({ shape: [5, 8], through: [['TransformerBlock', config]] });
  const traced = await loadModel(json, { weights, customObjects });
  const kernels = (model) => model.profile(new Float32Array(120)).map(({ op }) => op);
  assert.deepEqual(kernels(traced), kernels(built));
  assert.equal(planOf(traced, [3, 5, 8]).length, planOf(built, [3, 5, 8]).length);
});

test('a large batch runs in slices, and a repeated shape is not traced again', async () => {
  const batches = [];
  const trace = (g, x) => {
    batches.push(x.shape[0]);
    return g.op('sum', g.op('softmax', g.op('tile', x, [1, 1000])), { axis: 1 });
  };
  const model = await modelOf({ trace });
  const rows = new Float32Array(2 * 20000);
  assert.deepEqual(model.predict(rows).shape, [20000]);
  const count = batches.length;
  assert(batches.some((size) => typeof size === 'number' && size > 1 && size < 20000));
  model.predict(rows);
  assert.equal(batches.length, count);
});

test('branches and loops depend on data', async () => {
  const model = await modelOf({
    trace(g, x) {
      const isNegative = g.op('less', g.op('sum', x), 0);
      const size = g.cond(
        isNegative,
        () => g.op('negative', x),
        () => x,
      );
      const [halved, steps] = g.whileLoop(
        (value) => g.op('greater', g.op('sum', value), 1),
        (value, count) => [g.op('divide', value, 2), g.op('add', count, 1)],
        [size, 0],
        { maxIterations: 100 },
      );
      return g.op('add', halved, g.op('multiply', steps, g.constant(Float32Array.of(10, 100))));
    },
  });
  assert.deepEqual(values(model.predict([[-4, -4]])), [30.5, 300.5]);
  assert.deepEqual(values(model.predict([[1, 0]])), [1, 0]);
});

test('JavaScript may compute with a size that only a prediction knows', async () => {
  const trace = (g, x) => g.op('reshape', g.op('tile', x, [1, 2]), [-1, x.shape[1] * 2]);
  const model = await modelOf({ trace }, { shape: [null] });
  assert.deepEqual(model.outputs[0].shape, [null, null]);
  assert.deepEqual(values(model.predict([[1, 2, 3]])), [1, 2, 3, 1, 2, 3]);
});

test('a class can tie weights, and hold a Functional model or a layer from its config', async () => {
  const inner = { class_name: 'ReLU', config: { max_value: 5 } };
  class Mine {
    constructor(g, config) {
      this.clip = g.layer(config.inner);
      this.dense = g.layer('Dense', { units: 1, useBias: false });
      const x = g.input({ shape: [2] });
      this.encoder = g.model({ inputs: x, outputs: g.op('negative', this.dense(x)) });
      this.self = { again: this };
    }

    trace(g, x) {
      return this.clip(
        g.op('matmul', this.encoder(x), g.op('transpose', this.dense.weight('kernel'))),
      );
    }
  }
  const json = modelConfig({ shape: [2], through: [['Mine', { inner }]] });
  const model = await loadModel(json, { weights: [[[1], [2]]], customObjects: { Mine } });
  assert.deepEqual(values(model.predict([[-1, -1]])), [3, 5]);
});

test('a traced class can be a recurrent cell', async () => {
  class Sum {
    stateSize = 1;

    trace(g, x, { args: [[state]] }) {
      const total = g.op('add', x, state);
      return [total, [total]];
    }
  }
  const cell = { class_name: 'Sum', config: {} };
  const json = modelConfig({ shape: [3, 1], through: [['RNN', { cell }]] });
  const model = await loadModel(json, { weights: [], customObjects: { Sum } });
  assert.deepEqual(values(model.predict([[[1], [2], [4]]])), [7]);
});

test('the two kinds mix, a name wins over a class, and `call` means typed arrays', async () => {
  class Double {
    trace(g, x) {
      return g.op('multiply', x, 2);
    }
  }
  class Next extends Double {
    call({ data }) {
      return data.map((value) => value + 1);
    }
  }
  const json = modelConfig({ shape: [1], through: [['A'], ['A'], ['B'], ['B']] });
  const options = { weights: [], customObjects: { A: Double, x_2: Next, B: Next, x_4: Double } };
  assert.deepEqual(values((await loadModel(json, options)).predict([[1]])), [8]);
  const g = await createBuilder({ customObjects: { Double } });
  assert.throws(() => g.layer('Double'), refusal('unsupported', /loadModel/));
});

test('a traced class wins over the Python source, which gives the others', async () => {
  const python = new TextEncoder().encode(
    [
      'import keras',
      ...['A', 'B'].map(
        (name) => `class ${name}(keras.layers.Layer):\n  def call(self, x): return x + 1`,
      ),
    ].join('\n'),
  );
  class B {
    trace(g, x) {
      return g.op('multiply', x, 10);
    }
  }
  const json = modelConfig({ shape: [1], through: [['A'], ['B']] });
  const model = await loadModel(json, { weights: [], python, customObjects: { B } });
  assert.deepEqual(values(model.predict([[1]])), [20]);
});

test('an exception is a host-failed error with its cause, and the model stays usable', async () => {
  const cause = new RangeError('not three');
  class Inner {
    trace(g, x) {
      if (x.shape[0] === 3) throw cause;
      return g.op('negative', x);
    }
  }
  const model = await modelOf({ trace: (g, x) => g.layer(Inner)(x) });
  const fail = () =>
    assert.throws(
      () => model.predict(new Float32Array(6)),
      (error) => refusal('host-failed', /"x_1".*not three/)(error) && error.cause === cause,
    );
  fail();
  const before = liveBytes(model);
  for (let turn = 0; turn < 40; turn++) fail();
  assert.equal(liveBytes(model), before);
  assert.equal(ownerOf(model).host.memos.size, 0);
  assert.deepEqual(values(model.predict([[1, 2]])), [-1, -2]);
});

test('a tensor, layer or g that outlives its trace is refused', async () => {
  let kept;
  const model = await modelOf({
    trace(g, x) {
      kept ??= { g, x, layer: g.layer('ReLU') };
      return g.op('add', x, kept.x);
    },
  });
  const ended = refusal('bad-argument', /after its trace has ended/);
  assert.throws(() => model.predict([[1, 2]]), ended);
  model.dispose();
  assert.throws(() => kept.x.shape, ended);
  assert.throws(() => kept.layer(kept.x), ended);
  assert.throws(() => kept.g.op('ones', [1]), ended);
});

for (const [mistake, trace, code, pattern] of [
  ['an unknown op', (g, x) => g.op('wobble', x), 'unsupported', /"x_1".*wobble/],
  ['an unknown layer', (g, x) => g.layer('Wobble')(x), 'unsupported', /Wobble/],
  ['an unknown option', (g, x) => g.layer('ReLU', { shake: 1 })(x), 'unsupported', /shake/],
  ['arithmetic on a tensor', (_, x) => x * 2, 'bad-argument', /no value while it is traced/],
  ['no result', () => {}, 'host-failed', /must return tensors/],
  ['an async method', async (_, x) => x, 'host-failed', /async/],
  ['a weight with no shape', (g) => g.weight({}), 'bad-argument', /shape/],
  ['a layer on no property', (g, x) => g.layer('Dense', { units: 1 })(x), 'bad-weights', /Dense/],
]) {
  test(`${mistake} is refused, and checkModel says the same`, async () => {
    await assert.rejects(modelOf({ trace }), refusal(code, pattern));
    class Mine {}
    Mine.prototype.trace = trace;
    const json = modelConfig({ shape: [2], through: [['Mine']] });
    const problems = await checkModel(json, { weights: [], customObjects: { Mine } });
    assert.deepEqual(
      problems.map((problem) => problem.code),
      [code],
    );
    assert.match(problems[0].message, pattern);
  });
}

for (const [name, model, weights, candidate] of [
  [
    'classifier.k3',
    'model.keras',
    undefined,
    /unused: "layernorm1\/vars\/0" \[4\], "layernorm1\/vars\/1" \[4\]\. /,
  ],
  [
    'classifier.k2',
    'model.json',
    'checkpoint-1.index',
    /unused: "layernorm1\/gamma" \[4\], "layernorm1\/beta" \[4\]\. /,
  ],
]) {
  test(`a misnamed property shows what ${name}/${weights ?? model} has there`, async () => {
    class TransformerBlock extends classes.TransformerBlock {
      constructor(g, config) {
        super(g, config);
        this.norm1 = this.layernorm1;
        Object.defineProperty(this, 'layernorm1', { enumerable: false });
      }
    }
    const { file } = saved(name);
    const options = {
      weights: weights && file(weights),
      customObjects: { ...classes, TransformerBlock },
    };
    await assert.rejects(
      loadModel(file(model), options),
      refusal('bad-weights', /Under "block"/, candidate),
    );
  });
}

test('a missing weight shows what a legacy .h5 has for the layer', async () => {
  const MaskedSum = {
    weights: [{ name: 'gain', shape: [4] }],
    outputShape: () => [null, 4],
    call() {},
  };
  await assert.rejects(
    loadModel(saved('classifier.k2').file('model.h5'), {
      customObjects: { ...classes, MaskedSum },
    }),
    refusal('bad-weights', /"pool\/gain:0" \[4\], "pool\/offset:0" \[4\]/),
  );
});

const evaluate = (stub) => new Function(`return (\n${stub}\n)`)();

for (const [name, model, weights, weight] of [
  [
    'classifier.k3',
    'model.keras',
    undefined,
    /this\.att = [^;]*;\n.*"att\/\w+_dense\/vars\/0" \[4, 2, 4\]/,
  ],
  [
    'classifier.k2',
    'model.h5',
    undefined,
    /"block\/multi_head_attention\/query\/kernel:0" \[4, 2, 4\]/,
  ],
  ['classifier.k2', 'model.json', 'checkpoint-1.index', /"att\/_query_dense\/kernel" \[4, 2, 4\]/],
]) {
  test(`checkModel gives a stub for each class of ${name}/${weights ?? model}`, async () => {
    const { file } = saved(name);
    const problems = await checkModel(file(model), { weights: weights && file(weights) });
    const stubs = Object.fromEntries(problems.map(({ stub }) => [evaluate(stub).name, stub]));
    assert.deepEqual(Object.keys(stubs), ['TokensAndPositions', 'TransformerBlock', 'MaskedSum']);
    assert.match(stubs.TransformerBlock, /"heads": 2/);
    assert.match(stubs.TransformerBlock, weight);
    assert.doesNotMatch(stubs.TransformerBlock, /emb|gain/);
  });
}

test('a stub runs once its trace method is written', async () => {
  const { file, runs } = saved('classifier.k3');
  const { MaskedSum: Whole, ...others } = classes;
  const [{ stub }] = await checkModel(file('model.keras'), { customObjects: others });
  const MaskedSum = evaluate(stub);
  const load = () => loadModel(file('model.keras'), { customObjects: { ...others, MaskedSum } });
  await assert.rejects(load(), refusal('host-failed', /not written yet/));
  MaskedSum.prototype.trace = function (...args) {
    return Whole.prototype.trace.apply({ gain: this.weight0, offset: this.weight1 }, args);
  };
  assertRuns(await load(), runs);
});

test('a subclassed model, a wrapped layer and a repeated class each get one stub', async () => {
  const [{ stub }] = await checkModel(saved('subclassed.k3').file('model.keras'));
  assert(evaluate(stub).isModel);
  assert.match(stub, /"depth": 2.*"blocks\/residual_1\/dense\/vars\/0" \[4, 4\]/s);
  const layer = { class_name: 'Wrapped', config: {} };
  const json = modelConfig({
    shape: [2, 2],
    through: [['TimeDistributed', { layer }], ['A'], ['A']],
  });
  const problems = await checkModel(json, { weights: [] });
  assert.deepEqual(
    problems.flatMap((problem) => (problem.stub ? evaluate(problem.stub).name : [])).sort(),
    ['A', 'Wrapped'],
  );
});

test("the file's text stays text in a stub", async () => {
  const odd = 'a\'"`*/\n}\u2028\r\u001b[2J\u202e</script>\\';
  const json = modelConfig({ shape: [2], through: [[odd, { [odd]: odd.repeat(50) }], ['class']] });
  const problems = await checkModel(json, { weights: [] });
  assert.equal(problems.length, 2);
  for (const { stub } of problems) {
    assert.match(stub, /^[ -;=-~\n]*$/);
    const Stub = evaluate(stub);
    assert.deepEqual(Object.getOwnPropertyNames(Stub.prototype), ['constructor', 'trace']);
    assert.deepEqual({ ...new Stub(null, 1) }, { config: 1 });
  }
});

test('the command line prints the stubs', () => {
  const command = [
    join(ROOT, 'js/dist/cli.js'),
    'check',
    saved('classifier.k3').file('model.keras'),
  ];
  const { status, stdout } = spawnSync(process.execPath, command, { encoding: 'utf8' });
  assert.equal(status, 1);
  assert.match(stdout, /^class TransformerBlock {$.*^class MaskedSum {$.*3 problems/ms);
});

const FAULTY = new TextEncoder().encode(`
import keras, pandas
class A(keras.layers.Layer):
    def call(self, x): return x * self.missing
class B(keras.layers.Layer):
    def __init__(self, **kwargs):
        raise ValueError("no B")
class C(keras.layers.Layer):
    def call(self, x): return x + pandas.read_csv("table")
class Net(keras.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.parts = [A(), B(), C()]
    def call(self, x):
        for part in self.parts: x = part(x)
        return x
`);

for (const [where, json] of Object.entries({
  'a graph': modelConfig({ shape: [2], through: [['A'], ['B'], ['C']] }),
  'one layer': modelConfig({ shape: [2], through: [['Net']] }),
  'a subclassed model': { class_name: 'Net', config: {}, build_config: { input_shape: [null, 2] } },
})) {
  test(`with python, checkModel lists each faulty class in ${where}`, async () => {
    const problems = await checkModel(json, { weights: [], python: FAULTY });
    const blamed = problems.map(
      ({ message }) => /missing|no B|pandas/.exec(message)?.[0] ?? message,
    );
    assert.deepEqual(blamed.sort(), ['missing', 'no B', 'pandas']);
  });
}
