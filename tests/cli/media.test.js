// Pictures and sounds as inputs.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertKerasScores, DIGITS_MODEL } from '../support/digits.js';
import { digitPng, greyPng, monoWav, pictures, sounds } from '../support/media.js';
import { assertFails, echoModel, file, folder, kerasm, outputOf, predicted } from './support.js';

const valuesOf = (row) => Object.values(row).at(-1);
const echoed = (shape, args, input) =>
  valuesOf(predicted([echoModel('echo.json', { shape }), ...args], input)[0]);

test('a picture gives the scores that Keras gives, beside its name', () => {
  const [row] = predicted([DIGITS_MODEL, file('zero.png', digitPng(0)), '--mode', 'unit']);
  assert.equal(row.file, 'zero.png');
  assertKerasScores(valuesOf(row), { rows: 1 });
});

test("a picture is fitted to the model's input", () => {
  const { file: bytes, cases } = pictures['JPEG orientation 6'];
  const [grey, colour, , resized, upright] = cases.map(({ expected }) => [...expected.data]);
  const photo = file('photo.jpg', bytes);
  assert.deepEqual(echoed([4, 8, 3], [photo, '--interpolation', 'nearest']).flat(2), resized);
  assert.deepEqual(echoed([null, null, 3], [photo, '--upright']).flat(2), upright);
  assert.deepEqual(echoed([11, 19], [], bytes).flat(), grey);
  assert.deepEqual(echoed([11 * 19], [photo]), grey);
  assert.deepEqual(echoed([11 * 19 * 3], [photo]), colour);
  const red = colour.filter((_, at) => at % 3 === 0);
  assert.deepEqual(echoed([3, 11, 19], [photo])[0].flat(), red);
});

test('a resized picture is cut to whole numbers for an input of integers', () => {
  const photo = file('photo.jpg', pictures['JPEG orientation 6'].file);
  const shape = [4, 8, 3];
  const expected = echoed(shape, [photo]).flat(2).map(Math.trunc);
  for (const dtype of ['int32', 'int64']) {
    const [row] = predicted([echoModel('whole.json', { shape, dtype }), photo]);
    assert.deepEqual(valuesOf(row).flat(2), expected, dtype);
  }
});

test('folders give their pictures by name, at any depth, and names stay text', () => {
  mkdirSync(join(folder, 'digits/more'), { recursive: true });
  file('digits/more/7.PNG', digitPng(7));
  file('digits/a,\x1b[2J.png', digitPng(1));
  for (const other of ['._a.png', 'notes.txt', 'cat.webp']) file(`digits/${other}`, 'junk');
  const args = [DIGITS_MODEL, 'digits', file('=3.png', digitPng(3)), '--mode', 'unit'];
  const { stdout, stderr } = kerasm(['predict', ...args, '--top', '1', '--to', 'csv']);
  assert.deepEqual(stdout.replace(/,[^,\n]+\n/g, '\n').split('\n'), [
    'file,class',
    '"digits/a,\\u001b[2J.png",1',
    'digits/more/7.PNG,7',
    "'=3.png,3",
    '',
  ]);
  assert.match(stderr, /Leaving out 1 file in other formats, such as "digits\/cat.webp"/);

  kerasm(['predict', ...args, '-o', 'scores.npy']);
  assert.match(readFileSync(join(folder, 'scores.npy'), 'latin1'), /'shape': \(3, 10,\)/);
});

test('a picture may be one of several inputs', () => {
  const model = echoModel(
    'two.json',
    { name: 'age', shape: [1] },
    { name: 'face', shape: [1, 1, 1] },
  );
  const args = [model, `face=${file('dot.png', greyPng([[9]]))}`, `age=${file('age.csv', '30')}`];
  assert.match(outputOf(['predict', ...args, '--to', 'csv']), /^file,.*\ndot.png,30,9\n$/);
});

test('a sound is padded, resampled and cut to fit', () => {
  const short = file('short.wav', monoWav([0.5, -0.25], 8000));
  assert.deepEqual(echoed([3], [short]), [0.5, -0.25, 0]);
  assert.deepEqual(echoed([null, 1], [short]), [[0.5], [-0.25]]);

  const { file: bytes, cases } = sounds['44100 a second'];
  const long = file('long.wav', bytes);
  echoed([50], [long, '--sample-rate', '16000']).forEach((sample, at) => {
    assert(Math.abs(sample - cases[0].expected.data[at]) < 1e-6);
  });
  assertFails(['predict', 'echo.json', long], /long.wav: it has 300 samples.*--sample-rate/);
});

test('a file that cannot be used is named', () => {
  mkdirSync(join(folder, 'empty'));
  const zero = file('zero.png', digitPng(0));
  const mistakes = [
    [[zero, file('cut.png', digitPng(0).subarray(0, 60))], /cut.png: The PNG file is damaged/],
    [[file('cat.webp', 'RIFF0000WEBP')], /cat.webp: this is not a JPEG, PNG or WAV/],
    [[file('yes.wav', monoWav([0], 8000))], /yes.wav: .* not the shape of sounds/],
    [['empty'], /"empty" holds no JPEG/],
  ];
  for (const [args, message] of mistakes) assertFails(['predict', DIGITS_MODEL, ...args], message);
  assertFails(['predict', DIGITS_MODEL, zero, '--mode', 'keras'], /--mode takes/, { code: 2 });
  assertFails(['predict', echoModel('flat.json', { shape: [5] }), zero], /784 values cannot fill/);
});
