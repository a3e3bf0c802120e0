// The ways of filling a model's inputs.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { samples } from '../support/digits.js';
import { digitPng, monoWav } from '../support/media.js';
import {
  answers,
  choose,
  drop,
  file,
  load,
  meanColourModel,
  modelFile,
  open,
  percent,
  picture,
  press,
  shows,
  textsOf,
} from './support.js';

const chanceOf = (digit) => `Class ${digit}: ${percent(samples[digit].keras[digit])}`;

test('it predicts as you draw, and a clear pad prompts', async (t) => {
  const page = await open(t);
  await press(page, 'Clear');
  await answers(page, /^Draw on the pad\.$/);
  assert.equal(await page.locator('#outputs li').count(), 0);
  const { x, y, width } = await page.locator('.pad').boundingBox();
  const moveTo = (across, down) =>
    page.mouse.move(x + across * width, y + down * width, { steps: 4 });
  await moveTo(0.25, 0.25);
  await page.mouse.down();
  await moveTo(0.7, 0.25);
  await moveTo(0.45, 0.85);
  await answers(page, 'Class 7');
});

test("a picture that is opened as a model becomes the input, and gives Keras's answer", async (t) => {
  const page = await open(t);
  await choose(page, 'Open model', file('junk.h5', 'junk'));
  await shows(page, '#error', 'junk.h5');
  await choose(page, 'Open model', file('nine.png', digitPng(9)));
  await answers(page, chanceOf(9));
  assert.equal(await page.locator('#error').textContent(), '');
  const best = samples[9].keras.toSorted((a, b) => b - a);
  assert.deepEqual(await textsOf(page, '#outputs li > span:last-child'), best.map(percent));
});

test('a transparent picture has a background, inverts, and outlasts a change of kind', async (t) => {
  const page = await open(t);
  await load(page, await meanColourModel());
  await drop(page, await picture(page, 'half.png', [32, 32], ['#f00', 0, 0, 16, 32]));
  await answers(page, /^1, 0\.5, 0\.5$/);
  await page.getByLabel('Background').selectOption('black');
  await answers(page, /^0\.5, 0, 0$/);
  await page.getByLabel('Invert').check();
  await page.getByLabel('Pixel values').selectOption('raw');
  await answers(page, /^127\.5, 255, 255$/);

  await page.getByLabel('How to fill x').selectOption('Numbers');
  await press(page, 'Zeros');
  await answers(page, /^0, 0, 0$/);
  await page.getByLabel('How to fill x').selectOption('Image');
  await answers(page, /^127\.5, 255, 255$/);
  await page.getByLabel('How to fill x').selectOption('Numbers');
  await answers(page, /^0, 0, 0$/);

  await page.getByLabel('How to fill x').selectOption('Image');
  await choose(page, 'Choose image', file('cut.png', 'no picture'));
  await shows(page, '#input-error', 'cannot read cut.png');
});

test('the range of pixels is inferred where the model shows it, and else is a warning', async (t) => {
  const page = await open(t);
  const conv = ['Conv2D', { filters: 1, kernel_size: 1, weights: [[1, 1, 1], [0]] }];
  const normal = { mean: [0.5, 0.4, 0.4], variance: [0.05, 0.05, 0.05] };
  const trainedOnBytes = ['BatchNormalization', { weights: [[1], [0], [380], [9000]] }];
  const folded = ['Conv2D', { filters: 1, kernel_size: 1, weights: [[0.005, 0.005, 0.005], [-2]] }];
  for (const [layers, mode, words, isWarning] of [
    [
      [['RandomFlip'], ['Rescaling', { name: 'scale', scale: 1 / 255 }], conv],
      'raw',
      '"scale" rescales',
      false,
    ],
    [[['Normalization', normal], conv], 'unit', 'rescales', false],
    [[conv, trainedOnBytes], 'raw', /Probably 0 to 255.*must match/, true],
    [[folded], 'raw', /Probably 0 to 255.*barely respond/, true],
    [[conv], 'unit', 'must match how the model was trained', true],
  ]) {
    await load(page, await modelFile('ranged.keras', { shape: [8, 8, 3] }, ...layers));
    await shows(page, '.range', words);
    assert.equal(await page.getByLabel('Pixel values').inputValue(), mode);
    assert.equal(await page.locator('.range .warning').isVisible(), isWarning);
  }
});

test('every row of numbers or text gets a result, and mistakes get words', async (t) => {
  const page = await open(t);
  await load(page, await modelFile('double.keras', { shape: [2] }, ['Rescaling', { scale: 2 }]));
  const numbers = page.getByLabel('Numbers for x');
  await numbers.fill('1, 2\n3, 4');
  await answers(page, '2, 4; 6, 8');
  assert.deepEqual(await textsOf(page, '#outputs summary'), ['Row 1 2, 4', 'Row 2 6, 8']);
  await drop(page, file('rows.csv', `a;b\r\n${'0,5;1\r\n'.repeat(20)}`));
  await shows(page, '#outputs summary', 'Row 20 1, 2');
  await numbers.fill('1, 2\n3, four');
  await shows(page, '#input-error', 'Line 2: "four" is not a number');
  await press(page, 'Zeros');
  await page.locator('#input-error:empty').waitFor({ state: 'attached' });

  const counts = ['TextVectorization', { output_mode: 'count', vocabulary: ['cat', 'dog'] }];
  await load(page, await modelFile('words.keras', { shape: [1], dtype: 'string' }, counts));
  await page.getByLabel('Text for x').fill('Dog, dog and cat\ncat');
  await answers(page, '1, 1, 2; 0, 1, 0');
});

/** Notes the tracks that the page opens, and gives a function that tells their states. */
async function watchDevices(page) {
  await page.evaluate(() => {
    const { mediaDevices } = navigator;
    const real = mediaDevices.getUserMedia.bind(mediaDevices);
    window.tracks = [];
    mediaDevices.getUserMedia = async (wanted) => {
      const stream = await real(wanted);
      window.tracks.push(...stream.getTracks());
      return stream;
    };
  });
  return () => page.evaluate(() => window.tracks.map(({ readyState }) => readyState));
}

test('the camera feeds a model, until it is turned off or another model opens', async (t) => {
  const page = await open(t);
  const states = await watchDevices(page);
  await load(page, await meanColourModel());
  await press(page, 'Camera');
  // Chromium's fake camera shows a moving clock on green.
  await answers(page, /^0\.0\d+, 0\.5\d+, 0\.0\d+$/);
  const first = await page.locator('#answer').textContent();
  await page.locator('#answer', { hasNotText: first }).waitFor();
  await press(page, 'Camera');
  await press(page, 'Camera');
  await page.waitForFunction(() => window.tracks.length === 2);
  assert.deepEqual(await states(), ['ended', 'live']);
  await press(page, 'Example');
  await answers(page, 'Class 3');
  assert.deepEqual(await states(), ['ended', 'ended']);
});

test('a sound comes from a file or the microphone', async (t) => {
  const page = await open(t);
  const states = await watchDevices(page);
  await load(page, await modelFile('peak.keras', { shape: [16000, 1] }, ['GlobalMaxPooling1D']));
  await answers(page, 'Choose a sound');
  await press(page, 'Microphone');
  // The fake microphone beeps.
  await answers(page, /^(1|0\.[1-9])[\d.]*$/);
  const levels = Array.from({ length: 32000 }, (_, at) => (at < 16000 ? 0.0625 : 0.5));
  await choose(page, 'Choose sound', file('steps.wav', monoWav(levels, 16000)));
  await answers(page, /^0\.0625$/);
  await shows(page, '#inputs', 'hears the first 1 s of 2.0 s');
  assert.deepEqual(await states(), ['ended']);
  await page.getByLabel('Sample rate').selectOption('8000');
  await answers(page, /^0\.5\d*$/);
});
