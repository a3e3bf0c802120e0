import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { createBuilder, nodesOf } from 'kerasm/graph';
import { assertClose } from '../support/cases.js';
import { liveBytes, loadCase, names, refusal, reload, values } from './support.js';

/** The same from the model, and from what it saves. */
async function predictBoth(model, x) {
  const y = model.predict(x);
  assertClose((await reload(model)).predict(x), y, 1e-6);
  return y;
}

for (const version of ['k2', 'k3']) {
  test(`a fused run can be cut anywhere (${version})`, async () => {
    const { model, inputs, outputs } = await loadCase(`sequential.${version}`);
    model.predict(inputs);
    const taps = await predictBoth(
      model.subModel({ outputs: { before: 'norm', after: ['relu'] } }),
      inputs,
    );
    assert.ok(taps.before.data.some((value) => value < 0));
    assertClose(taps.after, [
      { ...taps.before, data: taps.before.data.map((value) => Math.max(value, 0)) },
    ]);
    const rest = model.subModel({ inputs: 'norm', outputs: model.outputs[0] });
    assert.deepEqual(rest.inputs, [{ name: 'norm', shape: [null, 3, 3, 2], dtype: 'float32' }]);
    assertClose(await predictBoth(rest, { norm: taps.before }), outputs);
  });

  test(`nested models can be cut inside (${version})`, async () => {
    const { model, inputs, outputs } = await loadCase(`nested.${version}`);
    for (const inside of ['middle/deep/sum', 'middle/first', 'inner/sum']) {
      const middle = await predictBoth(model.subModel({ outputs: inside }), inputs);
      assertClose(
        await predictBoth(model.subModel({ inputs: inside, outputs: model.outputs[0] }), middle),
        outputs,
      );
    }
    const both = await predictBoth(
      model.subModel({ outputs: ['inner/dense', 'inner/norm', model.outputs[0]] }),
      inputs,
    );
    assertClose(both[2], outputs);
    assert.deepEqual(
      names(model.subModel({ outputs: ['inner/norm', model.outputs[0]] }).layers),
      names(model.layers),
    );
    const within = model.subModel({ inputs: 'inner/dense', outputs: 'inner/norm' });
    assertClose(await predictBoth(within, both[0]), both[1]);
    assert.deepEqual(
      within.getWeights().map(({ path }) => path.slice(0, 10)),
      Array(4).fill('inner/norm'),
    );
  });

  test(`a cut keeps only what its outputs need (${version})`, async () => {
    const { model, inputs, outputs } = await loadCase(`structures.${version}`);
    const cut = model.subModel({ inputs: 'a', outputs: 'inner/z' });
    assertClose(await predictBoth(cut, inputs.pair[0]), outputs.again);
    assert.equal(cut.countParams(), 6);
    const missing = refusal('bad-graph', /disconnected/, /"b" -> "gap" -> "inner"/);
    assert.throws(() => model.subModel({ inputs: 'a', outputs: 'inner/y' }), missing);
  });

  test(`a cut into a nested model keeps its mask (${version})`, async () => {
    const { model, inputs, outputs } = await loadCase(`masks_and_states.${version}`);
    assertClose(
      (await predictBoth(model.subModel({ outputs: 'encoder/gru' }), inputs))[0],
      outputs[1],
    );
  });

  test(`calls outside a cut are dropped, and the rest renumbered (${version})`, async () => {
    const { model } = await loadCase(`shared_layers.${version}`);
    const [, second] = nodesOf(model).filter(({ name }) => name === 'a');
    const cut = model.subModel({ inputs: second.inputs[0], outputs: second.outputs[0] });
    const { layers, output_layers } = cut.getConfig();
    assert.deepEqual(
      layers.map((layer) => [layer.name, layer.inbound_nodes.length]),
      [
        ['b', 0],
        ['a', 1],
      ],
    );
    assert.deepEqual(output_layers.flat(), ['a', 0, 0]);
  });
}

test("tensors of another model's graph are refused", async () => {
  const [{ model }, other] = [await loadCase('sequential.k3'), await loadCase('sequential.k3')];
  assert.throws(
    () => model.subModel({ outputs: other.model.outputs }),
    refusal('bad-graph', /different graphs/),
  );
  assert.throws(() => model.subModel({ outputs: [] }), refusal('bad-argument', /tensors/));
  const front = model.subModel({ outputs: 'relu' });
  assert.deepEqual(names(front.subModel({ outputs: model.getLayer('conv') }).layers), [
    'image',
    'conv',
  ]);
});

test('weights are shared with the parent, and either can be disposed first', async () => {
  const { model: witness } = await loadCase('sequential.k3');
  const before = liveBytes(witness);
  for (const parentGoesFirst of [true, false]) {
    const { model, inputs, outputs } = await loadCase('sequential.k3');
    const cut = model.subModel({ outputs: 'conv' });
    const deeper = cut.subModel({ outputs: 'conv' });
    const weights = cut.getWeights();
    cut.predict(inputs);
    model.getLayer('conv').setWeights([Array(18).fill(0), [1, 1]]);
    assert.ok(values(cut.predict(inputs)).every((value) => value === 1));
    cut.setWeights(weights);
    const tapped = cut.predict(inputs);
    cut.dispose();
    (parentGoesFirst ? model : deeper).dispose();
    if (parentGoesFirst) assertClose(deeper.predict(inputs), tapped);
    else assertClose(model.predict(inputs), outputs);
    (parentGoesFirst ? deeper : model)[Symbol.dispose]();
  }
  assert.ok(liveBytes(witness) <= before);
});

test('a disposed model refuses every call, but another dispose', async () => {
  const { model, inputs } = await loadCase('sequential.k2');
  const layer = model.getLayer('conv');
  model.predict(inputs);
  model.dispose();
  model.dispose();
  const calls = [
    'predict',
    'profile',
    'summary',
    'toJSON',
    'getWeights',
    'setWeights',
    'countParams',
    'resetStates',
  ];
  for (const name of calls) assert.throws(() => model[name](inputs), refusal('disposed'));
  assert.throws(() => model.subModel({ outputs: 'conv' }), refusal('disposed'));
  assert.throws(() => layer.getWeights(), refusal('disposed'));
  assert.throws(() => nodesOf(model), refusal('disposed'));
});

test('a model that is only dropped is collected, even if its custom layer holds it', async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const witness = await createBuilder();
  async function settle() {
    for (let turn = 0; turn < 5; turn++) {
      await new Promise(setImmediate);
      collect();
    }
    return liveBytes(witness);
  }
  const before = await settle();
  await (async () => {
    const g = await createBuilder();
    const x = g.input({ shape: [1] });
    const model = g.model({ inputs: x, outputs: g.layer((input) => model && input)(x) });
    model.predict([[1]]);
    assert.ok(liveBytes(witness) > before);
  })();
  assert.equal(await settle(), before);
});
