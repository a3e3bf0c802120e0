import assert from 'node:assert/strict';
import { copyFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { readCase } from '../support/cases.js';
import { DIGITS_MODEL, pixelsOf, samples } from '../support/digits.js';
import { assertFails, echoModel, file, folder, outputOf } from './support.js';

const figuresOf = (...args) => JSON.parse(outputOf(['shrink', ...args, '--json']));
const read = (name) => readFileSync(join(folder, name));

test('writes what save() gives, and prints both sizes and the movement', async () => {
  const text = outputOf(['shrink', DIGITS_MODEL, '-o', 'small.keras', '--precision', 'int8']);
  const saved = await (await loadModel(DIGITS_MODEL)).save({ precision: 'int8' });
  assert.deepEqual(read('small.keras'), Buffer.from(saved));
  const [before, after] = [statSync(DIGITS_MODEL).size, saved.length].map((size) =>
    (size / 1000).toFixed(1),
  );
  assert.match(text, new RegExp(`^before +${before} KB\nafter +${after} KB as int8`));
  assert.match(text, /8 rows of made-up data.*\n +"digit" moved by 0\.\d+ on average/);
  assert.match(outputOf(['shrink', DIGITS_MODEL, '-o', 'same.keras']), /float32.*did not move/s);
});

test('--input measures on every row of real data', async () => {
  const rows = samples.map((_, at) => pixelsOf(at));
  const input = ['--input', file('digits.csv', rows.join('\n')), '--batch-size', '3'];
  const figures = figuresOf(DIGITS_MODEL, '-o', 'half.keras', '-p', 'float16', ...input);
  const [before, after] = await Promise.all(
    [DIGITS_MODEL, read('half.keras')].map(
      async (source) => (await loadModel(source)).predict(Float32Array.from(rows.flat())).data,
    ),
  );
  const largest = Math.max(...before.map((score, at) => Math.abs(score - after[at])));
  const { floats } = figures.outputs[0];
  assert.deepEqual([figures.rows, floats.choices, floats.sameChoices], Array(3).fill(rows.length));
  assert(largest > 0 && Math.abs(floats.largest - largest) < 1e-6, `${floats.largest}`);
  assert.equal(figures.bytesAfter, read('half.keras').length);
});

test('made-up data suits texts, tokens and unknown sizes', () => {
  for (const name of ['preprocessing/text_options.k3', 'saving/int8_v1.k3']) {
    assert.equal(figuresOf(readCase(name).paths[0], '-o', 'made-up.keras').rows, 8, name);
  }
  const any = echoModel('any.json', { shape: [null, null, 3] });
  assert.equal(figuresOf(any, '-o', 'any.keras', '--size', '4,5').outputs[0].values, 8 * 4 * 5 * 3);
  assert.equal(figuresOf(any, '-o', 'any.keras').rows, 8);
});

test('made-up data that does not run is reported, and the file is still written', async () => {
  const through = [['Reshape', { target_shape: [-1, 5] }]];
  const text = outputOf(['shrink', echoModel('fives.json', { shape: [null], through }), '-o', 'f']);
  assert.match(text, /Not compared.*give --input/);
  assert.deepEqual((await loadModel(read('f'))).predict([[1, 2, 3, 4, 5]]).shape, [1, 1, 5]);
});

test('a failure leaves no partial file, and an earlier one as it was', () => {
  file('kept.keras', 'earlier');
  const [short, broken] = [file('short.csv', '1,2\n'), file('broken.keras', 'PK\x03\x04')];
  const graph = readCase('graph-state/counter_in_a_loop.tf2').paths[0];
  const listed = readdirSync(folder);
  for (const output of ['kept.keras', 'new.keras']) {
    assertFails(['shrink', DIGITS_MODEL, '-o', output, '--input', short], /short\.csv/);
    assertFails(['shrink', broken, '-o', output], /broken\.keras/);
  }
  assertFails(['shrink', graph, '-o', 'new.keras'], /no meaning for a TensorFlow graph/);
  assertFails(['shrink', DIGITS_MODEL, '-o', 'nowhere/new.keras'], /Cannot write/);
  assert.deepEqual(readdirSync(folder), listed);
  assert.equal(String(read('kept.keras')), 'earlier');
});

test('wrong usage is named, and the original is never replaced', () => {
  copyFileSync(DIGITS_MODEL, join(folder, 'only.keras'));
  assertFails(['shrink', 'only.keras'], /-o small\.keras/, { code: 2 });
  assertFails(['shrink', 'only.keras', '-o', './only.keras'], /is the original/, { code: 2 });
  assertFails(['shrink', 'only.keras', '-o', 'x', '-p', 'int4'], /float16, int8/, { code: 2 });
});
