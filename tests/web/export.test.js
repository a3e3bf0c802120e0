// What leaves the playground: a smaller file, and a snippet that gives the page's answer.
import assert from 'node:assert/strict';
import { cpSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { formatValue } from '../../web/format.js';
import { DIGITS_MODEL, pixelsOf, ROOT, samples } from '../support/digits.js';
import { digitPng, monoWav } from '../support/media.js';
import { SCALED, SCRIPT, WEIGHTS } from '../support/python.js';
import {
  answers,
  CASES,
  drop,
  FILES,
  file,
  load,
  meanColourModel,
  modelFile,
  open,
  percent,
  picture,
  press,
  shows,
  site,
  visit,
} from './support.js';

const entries = ['audio', 'image', 'top-k', 'worker'].map((name) => [
  `kerasm/${name}`,
  `/dist/${name}.js`,
]);
const imports = { kerasm: '/dist/index.js', ...Object.fromEntries(entries) };
file('index.html', `<script type="importmap">${JSON.stringify({ imports })}</script>`);
cpSync(join(ROOT, 'js/dist'), join(site, 'dist'), { recursive: true });

/** Copies the snippet into an app, and calls it. An argument that is a string names a file. */
async function runSnippet(t, page, ...args) {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await press(page, 'Copy');
  await shows(page, '#copied', 'Copied');
  file('snippet.js', await page.evaluate(() => navigator.clipboard.readText()));
  const app = await visit(t, '/app/');
  return app.evaluate(async (args) => {
    const { predict } = await import('./snippet.js');
    const read = async (arg) => (typeof arg === 'string' ? (await fetch(arg)).blob() : arg);
    const result = await predict(...(await Promise.all(args.map(read))));
    return result.data ? [...result.data] : result;
  }, args);
}

const answersWith = (page, values) => answers(page, values.map(formatValue).join(', '));

test('a shrunk model downloads, and predicts nearly the same', async (t) => {
  const page = await open(t);
  await page.getByLabel('Precision').selectOption('int8');
  await press(page, 'Shrink');
  await shows(page, '#shrunk', /% of 108 KB\. On this input its outputs move by at most 0\.0/);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link').click(),
  ]);
  assert.equal(download.suggestedFilename(), 'digits-int8.keras');
  const path = await download.path();
  assert(statSync(path).size < statSync(DIGITS_MODEL).size / 2);
  const { data } = (await loadModel(path)).predict(Float32Array.from(pixelsOf(4)));
  assert(Math.abs(data[4] - samples[4].keras[4]) < 0.01);
});

test("a picture's snippet repeats the page's preparation and names", async (t) => {
  const page = await open(t);
  cpSync(DIGITS_MODEL, join(site, 'app/digits.keras'));
  await drop(page, file('five.png', digitPng(5)), file('labels.txt', [...'abcdefghij'].join('\n')));
  await answers(page, 'f: ');
  const [[best]] = await runSnippet(t, page, 'five.png');
  await answers(page, `${best.name}: ${percent(best.value)}`);

  const wide = await picture(
    page,
    'wide.png',
    [60, 20],
    ['#f80', 0, 0, 27, 20],
    ['#04f8', 30, 0, 9, 9],
  );
  await load(page, await meanColourModel(), wide);
  await page.getByLabel('Fit').selectOption('crop');
  await page.getByLabel('Pixel values').selectOption('torch');
  await page.getByLabel('Background').selectOption('black');
  await page.getByLabel('Invert').check();
  await shows(page, '#snippet', 'difference');
  await answersWith(page, await runSnippet(t, page, 'wide.png'));

  await press(page, 'Camera');
  await shows(page, '#snippet', 'predictImage');
  await press(page, 'Camera');
  const frame = await page.locator('.preview').evaluate((canvas) => canvas.toDataURL());
  assert.equal((await runSnippet(t, page, frame)).length, 3);
});

test('snippets for sounds, separate weights and Python run too', async (t) => {
  const page = await open(t);
  const levels = Array.from({ length: 6000 }, (_, at) => Math.sin(at / 9) / 4);
  const peak = await modelFile('peak.keras', { shape: [16000, 1] }, ['GlobalAveragePooling1D']);
  await load(page, peak, file('hum.wav', monoWav(levels, 22050)));
  await shows(page, '#snippet', 'audioToTensor');
  await answersWith(page, await runSnippet(t, page, 'hum.wav'));

  const [json, weights] = ['net.json', 'net 1.weights.h5'].map((name) => join(site, 'app', name));
  cpSync(join(FILES, 'small.k3/model.json'), json);
  cpSync(WEIGHTS, weights);
  await load(page, json, weights);
  await page.getByLabel('Numbers for').fill('1, 2, 3');
  await shows(page, '#snippet', 'net.json');
  await answersWith(page, await runSnippet(t, page, [[1, 2, 3]]));

  await load(page, file('scaled.json', JSON.stringify(SCALED)), file('train.py', SCRIPT));
  await shows(page, '#snippet', 'train.py');
  assert.deepEqual(await runSnippet(t, page, [[1, 2]]), [3, 6]);
});

test("a graph's snippet runs, and any row that the page ranks is ranked", async (t) => {
  const page = await open(t);
  const folder = join(site, 'app/table');
  cpSync(join(CASES, 'graph-state/restored_table.tf2/model'), folder, { recursive: true });
  await load(page, folder);
  await shows(page, '#snippet', 'table/saved_model.pb');
  await page.getByLabel('Numbers for').fill('7, 8\n-1, 7');
  await answers(page, 'seven · ?; less · seven');
  const words = await runSnippet(t, page, [
    [7, 8],
    [-1, 7],
  ]);
  assert.deepEqual(words, ['seven', '?', 'less', 'seven']);

  await load(page, await modelFile('half.keras', { shape: [2] }, ['Rescaling', { scale: 0.5 }]));
  await page.getByLabel('Numbers for').fill('0.5, 1.5');
  await answers(page, 'Class 1: 75.0%');
  const [[best]] = await runSnippet(t, page, [[0.5, 1.5]]);
  assert.deepEqual(best, { index: 1, value: 0.75 });
});
