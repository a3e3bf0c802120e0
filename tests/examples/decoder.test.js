import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { decoderLayers, decodeStep, generator, WIDTH } from '../../examples/decoder/decoder.js';
import { allocationCount } from '../endurance/instances.js';
import { planOf, reload } from '../graph/support.js';
import { assertClose } from '../support/cases.js';

const LENGTH = 12;
const g = await createBuilder({ seed: 1 });
const layers = decoderLayers(g, LENGTH);

/** The logits at every position, from causal attention over the whole text, with no cache. */
function uncached(text) {
  const tokens = g.input({ shape: [LENGTH], dtype: 'int32' });
  const places = g.constant({ data: Int32Array.from(text.keys()), shape: [1, LENGTH] });
  const x = g.op('add', layers.tokens(tokens), layers.positions(places));
  const parts = [layers.query(x), layers.value(x), layers.key(x)];
  const attended = g.op('add', x, g.layer('Attention')(parts, { useCausalMask: true }));
  return g.model({ inputs: tokens, outputs: layers.logits(attended) }).predict([text]);
}

function rowOf({ data, shape: [, , width] }, position) {
  const row = data.slice(position * width, (position + 1) * width);
  return { data: row, shape: [1, 1, width], dtype: 'float32' };
}

test('one plan decodes a token at any position', () => {
  const cache = () => g.input({ shape: [LENGTH, WIDTH], batchSize: 1 });
  const index = () => g.input({ shape: [1], batchSize: 1, dtype: 'int32' });
  const inputs = { token: index(), position: index(), keys: cache(), values: cache() };
  const position = g.op('reshape', inputs.position, { newshape: [] });
  const model = g.model({ inputs, outputs: decodeStep(g, layers, { ...inputs, position }) });

  const text = Array.from({ length: LENGTH }, (_, at) => (7 * at) % 50);
  const expected = uncached(text);
  const empty = new Float32Array(LENGTH * WIDTH);
  let step = { keys: { data: empty, shape: [1, LENGTH, WIDTH] } };
  step.values = step.keys;
  const counts = text.map((token, at) => {
    step = model.predict({
      token: [[token]],
      position: [[at]],
      keys: step.keys,
      values: step.values,
    });
    assertClose(step.logits, rowOf(expected, at));
    return allocationCount();
  });
  assert.deepEqual(new Set(counts), new Set([counts[0]]));
});

test('a loop generates the same tokens, and updates its caches in place', async () => {
  const model = generator(g, layers, LENGTH);
  const generated = [...model.predict([[7]]).data];
  const logits = uncached([7, ...generated.slice(0, -1)]);
  const likeliest = generated.map((_, at) => {
    const { data } = rowOf(logits, at);
    return data.indexOf(Math.max(...data));
  });
  assert.deepEqual(generated, likeliest);
  assert(new Set(generated).size > 2);

  const plan = planOf(model, [1, 1]);
  const updates = plan.filter((line) => line.includes('update slice'));
  assert.equal(updates.length, 3);
  for (const line of updates) assert.match(line, / in place/);

  const before = allocationCount();
  assert.deepEqual([...model.predict([[7]]).data], generated);
  assert.equal(allocationCount(), before);
  assert.deepEqual([...(await reload(model)).predict([[7]]).data], generated);
});
