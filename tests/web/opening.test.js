// Giving the playground a model, in one go or several.
import assert from 'node:assert/strict';
import { cpSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { formatValue } from '../../web/format.js';
import { modelConfig } from '../support/configs.js';
import { DIGITS_MODEL } from '../support/digits.js';
import { BUILDER, HELPERS, MAIN, NOTEBOOK, SCALED, SCRIPT, WEIGHTS } from '../support/python.js';
import {
  answers,
  CASES,
  choose,
  drop,
  FILES,
  file,
  load,
  open,
  press,
  routes,
  shows,
  textsOf,
  visit,
} from './support.js';

const INTERNAL = /`|option|customObjects|loadModel|beside|list of files/;
const scaled = file('scaled.json', JSON.stringify(SCALED));

async function asksFor(page, words) {
  await shows(page, '#request', words);
  assert.doesNotMatch((await textsOf(page, '#request, #error')).join(), INTERNAL);
}

test('a drop arrives while the page redraws what is under it', async (t) => {
  const page = await open(t);
  await page.evaluate(() => {
    const cover = document.body.appendChild(document.createElement('div'));
    setInterval(() => {
      cover.innerHTML = '<div style="position: fixed; inset: 0"></div>';
    });
  });
  await load(page, DIGITS_MODEL);
});

test('it shows the progress of a slow load', async (t) => {
  const bytes = readFileSync(DIGITS_MODEL);
  const halfSent = new Promise((resolve) => {
    routes['/any/folder/models/digits.keras'] = (_, response) => {
      delete routes['/any/folder/models/digits.keras'];
      response.writeHead(200, { 'Content-Length': bytes.length }).write(bytes.subarray(0, 54_000));
      resolve(response);
    };
  });
  const page = await visit(t, '/any/folder/');
  await shows(page, '#status', '54 KB of 108 KB');
  assert.equal(await page.locator('#progress').evaluate(({ value }) => value.toFixed(1)), '0.5');
  (await halfSent).end(bytes.subarray(54_000));
  await answers(page, 'Class 3');
  await shows(page, '#status', 'digits.keras: 6 layers, 15,410 parameters');
  assert.equal(page.workers().length, 1);
});

test('files and folders open, whatever else a folder holds', async (t) => {
  const page = await open(t);
  const project = dirname(file('project/history.json', '{"loss": [1, 0.5], "paths": []}'));
  file('project/config.json', '{"epochs": 3}');
  file('project/README.md', 'Notes');
  file('project/plot.py', 'print "old Python"\n');
  cpSync(join(FILES, 'small.k2/model.h5'), join(project, 'model.h5'));
  for (const [label, ...paths] of [
    ['project', project],
    ['saved_model', join(FILES, 'small.k2/saved_model')],
    ['model.json and model.weights.h5', join(FILES, 'small.k3/model.json'), WEIGHTS],
  ]) {
    await load(page, ...paths);
    await shows(page, '#status', `${label}:`);
    await page.locator('#outputs figure').first().waitFor();
    assert.deepEqual(await textsOf(page, '.error:not(:empty)'), []);
  }
  await choose(page, 'Open folder', join(FILES, 'small.k2/saved_model'));
  await shows(page, '#status', 'saved_model:');
});

test('it asks for missing weights, and takes them afterwards', async (t) => {
  const page = await open(t);
  await choose(page, 'Open model', join(FILES, 'small.k3/model.json'));
  await asksFor(page, /model\.json: .*Add its weights/);
  await choose(page, 'Add files', file('wrong.h5', 'nothing'));
  await shows(page, '#error', 'wrong.h5');
  await asksFor(page, 'Add its weights');
  await choose(page, 'Add files', WEIGHTS);
  await shows(page, '#status', 'model.json and model.weights.h5:');
  assert.equal(await page.locator('#request').isVisible(), false);

  const dense = ['Dense', { name: 'd', units: 1 }];
  const weightsManifest = [
    { paths: ['kernel.bin'], weights: [{ name: 'd/kernel', shape: [1, 1], dtype: 'float32' }] },
    { paths: ['bias.bin'], weights: [{ name: 'd/bias', shape: [1], dtype: 'float32' }] },
  ];
  const modelTopology = modelConfig({ shape: [1], through: [dense] });
  await drop(page, file('tfjs/model.json', JSON.stringify({ modelTopology, weightsManifest })));
  await asksFor(page, 'Add kernel.bin, bias.bin.');
  await drop(page, file('kernel.bin', Float32Array.of(3)));
  await asksFor(page, 'Add bias.bin.');
  await load(page, file('bias.bin', Float32Array.of(1)));
  await page.getByLabel('Numbers for x').fill('2');
  await answers(page, /^7$/);
  assert.deepEqual(await textsOf(page, '#outputs .stack'), ['7']);
});

test('it asks for missing source, and shows a fault in it as text with its calls', async (t) => {
  const page = await open(t);
  await drop(page, scaled);
  await asksFor(page, 'Add the .py or .ipynb');
  await shows(page, '#error', 'Scale');
  const broken = SCRIPT.replace('return x * gain', 'raise ValueError("<img src=x>")');
  await choose(page, 'Add files', file('broken/train.py', broken));
  await shows(page, '#error', 'ValueError');
  assert.match(
    await page.locator('#error').innerText(),
    /<img src=x>\n {2}at times \(train\.py:3\)\n {2}at Scale\.call \(train\.py:11\)/,
  );
  await drop(page, file('mended/train.py', SCRIPT));
  await shows(page, '#status', 'scaled.json:');
});

test('Python may come before the model, or with it', async (t) => {
  const page = await open(t);
  await drop(page, file('train.ipynb', NOTEBOOK));
  await shows(page, '#status', 'Now drop or open the model');
  await load(page, scaled);
  await shows(page, '.node', 'Scale');
  await load(page, file('train.py', MAIN), file('helpers.py', HELPERS), scaled);
  await shows(page, '#source', 'Python source: train.py, helpers.py.');
  await page.getByLabel('Numbers for x').fill('1, 2');
  await answers(page, '3, 6');
  await press(page, 'Example');
  await page.locator('#source').waitFor({ state: 'hidden' });
});

test('it asks for the architecture of a file of weights alone', async (t) => {
  const page = await open(t);
  await drop(page, WEIGHTS);
  await asksFor(page, 'It holds only weights');
  await drop(page, file('build.py', BUILDER));
  await shows(page, '#source', 'build.py');
  await page.getByLabel('Architecture').fill('build(2)');
  await page.keyboard.press('Enter');
  await shows(page, '#status', 'model.weights.h5: 5 layers');
  await page.locator('#outputs li').first().waitFor();
});

test('a TensorFlow graph opens with its ops, their times and their values', async (t) => {
  const page = await open(t);
  const folder = join(CASES, 'graph-fused/batch_norm.k3');
  const [{ inputs, outputs }] = JSON.parse(readFileSync(join(folder, 'case.json'))).runs;
  const floats = ({ base64 }) => [
    ...new Float32Array(Uint8Array.from(Buffer.from(base64, 'base64')).buffer),
  ];
  await load(page, join(folder, 'functional.pb'), file('unrelated.py', SCRIPT));
  await page.getByLabel('Numbers for').fill(floats(inputs).join());
  await shows(page, '#outputs', `to ${formatValue(Math.max(...floats(outputs)))}`);
  await shows(page, '#table tr', /[\d.]+ [µm]sConv2D/);
  assert.doesNotMatch((await textsOf(page, 'td.type')).join(), /Const|Identity/);
  await page.locator('.node', { hasText: 'Placeholder' }).first().click();
  await shows(page, '#activations', `to ${formatValue(Math.max(...floats(inputs)))}`);
  assert.equal(await page.locator('#shrink').isVisible(), false);

  const saved = join(CASES, 'graph-state/restored_table.tf2/model');
  await drop(page, join(saved, 'saved_model.pb'));
  await asksFor(page, 'Add its variables folder');
  await load(page, join(saved, 'variables'));
  await page.getByLabel('Numbers for').fill('7, 8\n-1, 7');
  await answers(page, 'seven · ?; less · seven');
  await page.locator('#signature').fill('other');
  await page.keyboard.press('Enter');
  await shows(page, '#error', 'Under Signature, type one of these: "serving_default"');
  await page.locator('#signature').fill('serving_default');
  await page.keyboard.press('Enter');
  await shows(page, '#snippet', 'signature: "serving_default"');
});

test('each run of a graph starts from the variables that it was saved with', async (t) => {
  const page = await open(t);
  await load(page, join(CASES, 'graph-state/counter_in_a_loop.tf2/model'));
  await page.getByLabel('Numbers for').fill('3');
  await answers(page, /^10, 16$/);
});

test('a file that is no model gets an error, and the model on show goes on working', async (t) => {
  const page = await open(t);
  await drop(page, file('model.keras', '<!doctype html><title>Not found</title>'));
  await shows(page, '#error', /Cannot open model\.keras.*HTML/);
  await press(page, 'Sample');
  await answers(page, 'Class 7');
});

test('names from models, files and labels stay text', async (t) => {
  const page = await open(t);
  const markup = '<img src=x onerror=alert(1)>';
  const through = ['__proto__', markup].map((name) => [
    'Activation',
    { name, activation: 'softmax' },
  ]);
  const config = modelConfig({ name: `${markup}1`, shape: [2], through });
  await load(
    page,
    file(`${markup}.json`, JSON.stringify(config)),
    file('labels.txt', `${markup}\n</script>"`),
  );
  await page.getByLabel('Numbers for').fill('5, 0');
  await answers(page, markup);
  await shows(page, '#outputs figcaption', markup);
  await shows(page, '#snippet', '"\\x3c/script>\\""');
  assert.deepEqual(await textsOf(page, '.node b'), [`${markup}1`, '__proto__', markup]);
  await drop(page, file(markup, 'not a model'));
  await shows(page, '#error', markup);
  assert.equal(await page.locator('img[src="x"]').count(), 0);
});
