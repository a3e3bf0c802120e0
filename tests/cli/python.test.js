import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BUILDER, HELPERS, MAIN, SCALED, SCRIPT, WEIGHTS } from '../support/python.js';
import { assertFails, file, outputOf, predicted } from './support.js';

const model = file('scaled.json', JSON.stringify(SCALED));

test('every command takes --python, more than once', () => {
  const args = [model, '--python', file('train.py', MAIN), '--python', file('helpers.py', HELPERS)];
  assert.deepEqual(predicted(args, '[[1, 2]]'), [[3, 6]]);
  assert.match(outputOf(['summary', ...args]), /Scale/);
  assert.match(outputOf(['check', ...args]), /it can run/);
  assert.match(outputOf(['plan', ...args]), /elementwise/);
  assert.match(outputOf(['bench', ...args, '--seconds', '0.01']), /rows a second/);
});

test('--architecture gives the model for a file of weights alone', () => {
  const args = [WEIGHTS, '--python', file('build.py', BUILDER), '--architecture', 'build(2)'];
  const whole = WEIGHTS.replace('.weights.h5', '.keras');
  assert.deepEqual(predicted(args, '[[1, 2, 3]]'), predicted([whole], '[[1, 2, 3]]'));
  assertFails(['summary', WEIGHTS], /give the --python and --architecture options/);
  assertFails(['summary', WEIGHTS, '--architecture', 'model'], /needs --python/, { code: 2 });
});

test("a fault prints its chain of calls, and the source's text cannot steer the terminal", () => {
  const raise = String.raw`raise ValueError("\x1b[2J\nkerasm: fine")`;
  const broken = file('broken.py', SCRIPT.replace('return x * gain', raise));
  assertFails(
    ['summary', model, '--python', broken],
    /^kerasm: [ -~]*ValueError[ -~]*\n( {2}[ -~]*\n)* {2}at times \(broken\.py:3\)\n {2}at Scale\.call \(broken\.py:11\)\n$/,
  );
});
