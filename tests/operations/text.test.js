// String, sparse and ragged ops, against what fixtures/generate/text_ops.py recorded of TensorFlow.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { liveBytes } from '../graph/support.js';
import { readOpCases, testOpCases } from '../support/op-cases.js';
import { assertRefused, keras2, run, tfOp } from './models.js';

const cases = readOpCases('text-ops');
testOpCases(cases);

for (const name of ['regex, as an input', 'split, then pad', 'StringLower utf-8']) {
  test(`${name}: the strings of one run are freed by the next`, async () => {
    const model = await cases[name].load();
    const [{ inputs }] = cases[name].runs;
    for (let turn = 0; turn < 3; turn++) model.predict(inputs);
    const before = liveBytes(model);
    for (let turn = 0; turn < 50; turn++) model.predict(inputs);
    assert.equal(liveBytes(model), before);
    model.dispose();
  });
}

const onText = (name, kwargs) => keras2(tfOp(name), { shape: [], dtype: 'string', kwargs });
const replacing = (pattern, rewrite = '') => onText('strings.regex_replace', { pattern, rewrite });

test('patterns that make other matchers take quadratic or exponential time finish', async () => {
  const text = 'a'.repeat(500_000);
  assert.deepEqual((await run(replacing('(a+)+b'), [text])).data, [text]);
  assert.deepEqual((await run(replacing('a*b|a'), [text])).data, ['']);
});

for (const [what, loading, message] of [
  ['a lookahead', () => replacing('a(?=b)'), /"a\(\?=b\)" has a lookaround/],
  ['a backreference', () => replacing('(a)\\1'), /backreference/],
  ['any byte', () => replacing('\\C'), /unsupported escape "\\C"/],
  ['a rare script', () => replacing('\\p{Ogham}'), /Unicode class "Ogham"/],
  ['nested repeats', () => replacing('((a{999}){999}){999}'), /limit of 100000/],
  ['deep groups', () => replacing('('.repeat(5000)), /nested too deeply/],
  ['a long pattern', () => replacing('a'.repeat(70_000)), /limit of 65536/],
  ['a bad rewrite', () => replacing('a', '\\n'), /rewrite "\\n"/],
  ['another encoding', () => onText('strings.lower', { encoding: 'latin-1' }), /"latin-1"/],
  ['no buckets', () => onText('strings.to_hash_bucket', { num_buckets: 0 }), /num_buckets/],
  ['numbers as text', () => keras2(tfOp('strings.lower')), /needs strings/],
]) {
  test(`refuses ${what} while loading`, () => assertRefused(loading(), message));
}

test('a text too long for a pattern is refused, and the model goes on', async () => {
  const model = await replacing('(?:a?b?){1000}c');
  assert.throws(() => model.predict(['x'.repeat(200_000)]), { code: 'limit' });
  assert.deepEqual(model.predict(['xabc']).data, ['x']);
  model.dispose();
});

test('a Keras model takes an empty list as a batch of no strings', async () => {
  const { data, dtype } = await run(onText('strings.lower'), []);
  assert.deepEqual([data, dtype], [[], 'string']);
});
