import assert from 'node:assert/strict';
import { test } from 'node:test';
import { samples } from '../support/digits.js';
import { start } from './process.js';

test('`make run` prints what Keras predicts, and the time', async (t) => {
  const { code, lines, errors } = await start(t, 'make', ['run'], { MAKEFLAGS: '', MAKELEVEL: '' })
    .ended;
  assert.equal(code, 0, errors);
  const expected = samples.map(({ keras }) => `${keras.indexOf(Math.max(...keras))}:`);
  assert.deepEqual(lines.join('\n').match(/\d:(?= [\d.]+%)/g), expected);
  assert.match(lines.at(-1), /10 of 10 right.* ms/);
});
