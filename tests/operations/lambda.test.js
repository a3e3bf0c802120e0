// Lambda layers, on bytecode from real interpreters (fixtures/generate/bytecode.py).
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { assertClose } from '../support/cases.js';
import { assertRefused, keras2, keras3, run } from './models.js';

const fixture = JSON.parse(
  readFileSync(new URL('../fixtures/bytecode.json', import.meta.url), 'utf8'),
);
const { functions } = fixture;
const input = { data: Float32Array.from(fixture.input.data), shape: fixture.input.shape };
const shape = [3, 4];
const ADVICE = /customObjects: \{ "node"/;

function inKeras2(code, { defaults = null, closure = null } = {}, version = '2.15.0') {
  const config = { function: [code, defaults, closure], function_type: 'lambda', arguments: {} };
  return keras2({ class_name: 'Lambda', config }, { shape, version });
}

function inKeras3(stored) {
  return keras3(
    { module: 'keras.layers', class_name: 'Lambda', config: { function: stored } },
    { shape },
  );
}

async function assertComputes(loading, { output }, where) {
  assertClose(await run(loading, input), { ...output, dtype: 'float32' }, 1e-5, where);
}

const bytesOf = (name, version) => Buffer.from(functions[name].code[version], 'base64');

for (const [name, spec] of Object.entries(functions)) {
  test(`${name} ${spec.output ? 'runs' : 'is refused'} in every Python 3`, async () => {
    const versions = Object.keys(spec.code).filter((version) => version.startsWith('3.'));
    assert.equal(versions.length, 10);
    for (const version of versions) {
      const loading = inKeras2(spec.code[version], spec);
      await (spec.output ? assertComputes(loading, spec, version) : assertRefused(loading, ADVICE));
    }
  });
}

test('a refusal says what is in the way', async () => {
  const refusal = (name, version = '3.11') => inKeras2(functions[name].code[version]);
  await assertRefused(refusal('global'), /"SCALE"/);
  await assertRefused(refusal('other_module'), /"os"/);
  await assertRefused(refusal('unknown_function'), /tf\.linalg\.expm/);
  await assertRefused(refusal('branch'), /branch/);
  await assertRefused(refusal('comprehension'), /comprehension/);
  await assertRefused(refusal('closure'), /"b"/);
  await assertRefused(refusal('identity', '2.7'), /Python 2/);
});

test("Keras 3's form holds defaults and a closure", async () => {
  for (const name of ['closure', 'numbers']) {
    const { code, defaults, closure } = functions[name];
    const stored = { class_name: '__lambda__', config: { code: code['3.12'], defaults, closure } };
    await assertComputes(inKeras3(stored), functions[name], name);
  }
});

test('a call that the file leaves with two meanings is refused', async () => {
  const resize = inKeras2(functions.resize.code['3.7'], {}, '2.2.4-tf');
  await assertRefused(resize, /TensorFlow 1/, ADVICE);
  const config = { code: functions.concatenate.code['3.12'] };
  await assertRefused(inKeras3({ class_name: '__lambda__', config }), /keras\.ops/, ADVICE);
});

test('early Keras stores a character for each byte, alone or in a list', async () => {
  const text = bytesOf('arithmetic', '3.5').toString('latin1');
  await assertComputes(inKeras2(text, {}, '2.0.8'), functions.arithmetic);
  const config = { function: text, function_type: 'lambda' };
  await assertComputes(
    keras2({ class_name: 'Lambda', config }, { shape, version: '1.0.8' }),
    functions.arithmetic,
  );
});

test('unpacking survives the backslashes that Keras replaces on Windows', async () => {
  const bytes = bytesOf('assignments', '3.8').map((byte) => (byte === 0x5c ? 0x2f : byte));
  assert.notDeepEqual(bytes, bytesOf('assignments', '3.8'));
  await assertComputes(inKeras2(bytes.toString('base64')), functions.assignments);
});

test("a function stored by name is refused unless it is Keras's own", async () => {
  const named = (module, config) => inKeras3({ module, class_name: 'function', config });
  await assertRefused(named('builtins', 'abs'), /"abs"/, ADVICE);
  await assertRefused(named('os', 'system'), /"system"/, ADVICE);
  assert.deepEqual(
    (await run(named('keras.ops', 'abs'), input)).data,
    [...input.data].map(Math.abs),
  );
});

test('damaged bytecode is refused or runs, and never traps', async () => {
  for (const version of ['3.5', '3.9', '3.13']) {
    const bytes = bytesOf('keywords', version);
    for (let at = 0; at < bytes.length; at++) {
      await assertRefused(inKeras2(bytes.subarray(0, at).toString('base64')), ADVICE);
      const changed = Buffer.from(bytes).fill(bytes[at] ^ (1 << (at % 8)), at, at + 1);
      await run(inKeras2(changed.toString('base64')), input).catch((error) => {
        assert.equal(error.name, 'KerasmError');
        assert.match(error.message, /"node"/);
      });
    }
  }
});
