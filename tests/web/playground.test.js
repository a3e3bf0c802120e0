import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launchChromium, serve } from '../support/browser.js';
import { DIGITS_MODEL, ROOT, samples } from '../support/digits.js';
import { BUILDER, HELPERS, MAIN, NOTEBOOK, SCALED, SCRIPT, WEIGHTS } from '../support/python.js';

const FILES = join(ROOT, 'tests/fixtures/files');
const site = mkdtempSync(join(tmpdir(), 'kerasm-site-'));
execFileSync(process.execPath, [join(ROOT, 'tools/site.mjs'), join(site, 'any/folder')]);
const routes = {};
const server = await serve(site, { routes });
const browser = await launchChromium();
after(async () => {
  await browser.close();
  server.close();
  rmSync(site, { recursive: true });
});

/** Opens the playground. The test fails if the page throws, or sends anything anywhere. */
async function open(t, options, { wait = true } = {}) {
  const page = await browser.newPage(options);
  const faults = [];
  page.setDefaultTimeout(60_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => {
    const isFetchOfOwnFile = request.method() === 'GET' && request.url().startsWith(server.url);
    if (!isFetchOfOwnFile) faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(`${server.url}/any/folder/`);
  if (wait) await predicts(page, 3);
  return page;
}

const shows = (page, selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
const predicts = (page, digit) => shows(page, '#outputs .best span:first-child', String(digit));
const press = (page, name) => page.getByRole('button', { name }).first().click();
const barTexts = (page) => page.locator('#outputs li > span:last-child').allTextContents();

/** Drops files or folders from the disk, as a file manager does. */
async function drop(page, ...files) {
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await devtools.send('Input.dispatchDragEvent', { type, x: 200, y: 200, data });
  }
}

const chooseFile = (page, name, text) =>
  page.locator('#files').setInputFiles({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

/** Opens a Sequential model that has no weights. */
async function openLayers(page, input, ...layers) {
  const entries = [['InputLayer', { name: 'x', dtype: 'float32', ...input }], ...layers];
  const config = {
    name: 'made',
    layers: entries.map(([class_name, config]) => ({ class_name, config })),
  };
  await chooseFile(page, 'made.json', JSON.stringify({ class_name: 'Sequential', config }));
  await shows(page, '#status', 'made.json:');
}

test("it opens on the digit classifier, with Keras's probabilities for a sample", async (t) => {
  const page = await open(t);
  await shows(page, '#status', 'digits.keras: 6 layers, 15,410 parameters');
  assert.equal(page.workers().length, 1);
  await page.getByLabel('How to fill pixels').selectOption('Numbers');
  await page
    .getByLabel('Numbers for pixels')
    .fill(samples[9].pixels.map((level) => level / 255).join());
  await shows(page, '#outputs .best', `9${(samples[9].keras[9] * 100).toFixed(1)}%`);
  assert.deepEqual(
    await barTexts(page),
    samples[9].keras.map((p) => `${(p * 100).toFixed(1)}%`),
  );
});

test('it predicts as you draw, before the button is let go', async (t) => {
  const page = await open(t);
  const { x, y, width } = await page.locator('.pad').boundingBox();
  const moveTo = (across, down) =>
    page.mouse.move(x + across * width, y + down * width, { steps: 4 });
  await moveTo(0.25, 0.25);
  await page.mouse.down();
  await moveTo(0.7, 0.25);
  await moveTo(0.45, 0.85);
  await predicts(page, 7);
  await page.mouse.up();
});

test('the keyboard alone draws, chooses a layer and opens a nested model', async (t) => {
  const page = await open(t);
  const focused = () => page.evaluate(() => document.activeElement.className);
  async function tabTo(className) {
    for (let presses = 0; presses < 30 && !(await focused()).includes(className); presses++) {
      await page.keyboard.press('Tab');
    }
    assert.match(await focused(), new RegExp(className));
  }
  await tabTo('pad');
  for (const key of ['Space', ...Array(11).fill('ArrowDown')]) await page.keyboard.press(key);
  await predicts(page, 1);

  await tabTo('node');
  await page.keyboard.press('ArrowDown');
  await shows(page, '#layer h3', 'flatten');
  await page.keyboard.press('ArrowUp');
  await page.getByRole('button', { name: 'Open its 7 layers' }).press('Enter');
  await shows(page, '#trail', 'digits › features');
  assert.match(await focused(), /node/);
});

test('it shows the graph, and the shapes, parameters, time and activations of each layer', async (t) => {
  const page = await open(t);
  const nodes = () => page.locator('.node b').allTextContents();
  assert.deepEqual(await nodes(), ['pixels', 'features', 'flatten', 'hidden', 'dropout', 'digit']);
  await shows(page, '#table tr', /^hiddenDense\(None, 216\)\(None, 32\)6,944[\d.]+ [µm]s$/);

  await page.locator('.node.nested').dblclick();
  await shows(page, '#layer h3', 'edges');
  await shows(page, '#activations', '(1, 14, 14, 12)');
  await press(page, /^strokes/);
  await shows(page, '#activations', '(1, 12, 12, 24)');
  assert.equal(await page.locator('#activations canvas').count(), 24);
  await shows(page, '#table tr', /^residualAdd.*(fused|[µm]s)$/);

  await page.locator('#trail').getByRole('button', { name: 'digits' }).click();
  await shows(page, '.node', 'flatten');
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
  const page = await open(t, {}, { wait: false });
  await shows(page, '#status', '54 KB of 108 KB');
  assert.equal(await page.locator('#progress').evaluate(({ value }) => value.toFixed(1)), '0.5');
  (await halfSent).end(bytes.subarray(54_000));
  await predicts(page, 3);
});

test('files and folders can be dropped', async (t) => {
  const page = await open(t);
  for (const [label, ...paths] of [
    ['model.h5', 'small.k2/model.h5'],
    ['saved_model', 'small.k2/saved_model'],
    ['model.json and model.weights.h5', 'small.k3/model.json', 'small.k3/model.weights.h5'],
  ]) {
    await drop(page, ...paths.map((path) => join(FILES, path)));
    await shows(page, '#status', `${label}:`);
    await page.locator('#outputs figure').first().waitFor();
    assert.equal(await page.locator('#input-error').textContent(), '');
  }
  await page.locator('#folder').setInputFiles(join(FILES, 'small.k2/saved_model'));
  await shows(page, '#status', 'saved_model:');
});

test('an image model takes a picture, and shows one', async (t) => {
  const page = await open(t);
  await openLayers(page, { batch_shape: [null, 16, 16, 3] }, [
    'UpSampling2D',
    { name: 'up', size: [2, 2] },
  ]);
  await page.locator('#outputs canvas[width="32"]').waitFor();

  const red = await browser.newPage({ viewport: { width: 40, height: 30 } });
  await red.setContent('<body style="background: #f00">');
  await red.screenshot({ path: join(site, 'red.png') });
  await red.close();
  await drop(page, join(site, 'red.png'));
  await page.waitForFunction(() => {
    const { data } = document
      .querySelector('#outputs canvas')
      .getContext('2d')
      .getImageData(0, 0, 1, 1);
    return data.join() === '255,0,0,255';
  });
  await page.getByLabel('Values').selectOption('tf');
  await shows(page, '#outputs', 'Values run from -1 to 1');
});

test('a text model takes text', async (t) => {
  const page = await open(t);
  const counts = { name: 'counts', output_mode: 'count', vocabulary: ['cat', 'dog'] };
  await openLayers(page, { batch_shape: [null, 1], dtype: 'string' }, [
    'TextVectorization',
    counts,
  ]);
  await page.getByLabel('Text for x').fill('Dog, dog and cat');
  await predicts(page, 2);
  assert.deepEqual(await barTexts(page), ['1', '1', '2']);
});

test('errors appear in words, and the model on show goes on working', async (t) => {
  const page = await open(t);
  await chooseFile(page, 'model.keras', '<!doctype html><title>Not found</title>');
  await shows(page, '#error', /Cannot open model\.keras.*HTML/);
  await press(page, 'Sample');
  await predicts(page, 7);

  await page.getByLabel('How to fill pixels').selectOption('Numbers');
  for (const [typed, words] of [
    ['1, 2, 3', 'needs a multiple of 784 values. It has 3.'],
    ['1, two', '"two" is not a number'],
    ['[[1, 2]]', /pixels.*28, 28, 1/],
  ]) {
    await page.getByLabel('Numbers for pixels').fill(typed);
    await shows(page, '#input-error', words);
  }
  await press(page, 'Zeros');
  await page.locator('#input-error:empty').waitFor({ state: 'attached' });
});

test('names from a file stay text', async (t) => {
  const page = await open(t);
  const markup = '<img src=x onerror=alert(1)>';
  const relu = (name) => ['Activation', { name, activation: 'relu' }];
  await openLayers(
    page,
    { name: `${markup}1`, batch_shape: [null, 3] },
    relu('__proto__'),
    relu(markup),
  );
  await shows(page, '#outputs figcaption', markup);
  assert.deepEqual(await page.locator('.node b').allTextContents(), [
    `${markup}1`,
    '__proto__',
    markup,
  ]);
  await chooseFile(page, markup, 'not a model');
  await shows(page, '#error', markup);
  assert.equal(await page.locator('img[src="x"]').count(), 0);
});

const textFile = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });
const SCALED_FILE = textFile('scaled.json', JSON.stringify(SCALED));

test('Python may come with the model, or before it', async (t) => {
  const page = await open(t);
  await chooseFile(page, 'train.ipynb', NOTEBOOK);
  await shows(page, '#status', 'Now drop or open the model');
  await page.locator('#files').setInputFiles(SCALED_FILE);
  await shows(page, '.node', 'Scale');
  const modules = [textFile('train.py', MAIN), textFile('helpers.py', HELPERS)];
  await page.locator('#files').setInputFiles([...modules, SCALED_FILE]);
  await shows(page, '#source', 'Python source: train.py, helpers.py.');
  await page.getByLabel('Numbers for x').fill('1, 2');
  await shows(page, '#outputs li > span:last-child', /^6$/);
  await press(page, 'Example');
  await page.locator('#source').waitFor({ state: 'hidden' });
});

test('it asks for missing source, and shows a fault in it as text with its calls', async (t) => {
  const page = await open(t);
  await page.locator('#files').setInputFiles(SCALED_FILE);
  await shows(page, '#source', 'Drop or add the .py or .ipynb');
  const broken = SCRIPT.replace('return x * gain', 'raise ValueError("<img src=x>")');
  await page.locator('#python').setInputFiles(textFile('train.py', broken));
  await shows(page, '#error', 'ValueError');
  assert.match(
    await page.locator('#error').innerText(),
    /<img src=x>\n {2}at times \(train\.py:3\)\n {2}at Scale\.call \(train\.py:11\)/,
  );
  await chooseFile(page, 'train.py', SCRIPT);
  await shows(page, '#status', 'scaled.json:');
});

test('it asks for the architecture of a file of weights alone', async (t) => {
  const page = await open(t);
  await drop(page, WEIGHTS);
  await shows(page, '#source', 'Under Architecture');
  await chooseFile(page, 'build.py', BUILDER);
  await shows(page, '#source', 'build.py');
  await page.getByLabel('Architecture').fill('build(2)');
  await page.keyboard.press('Enter');
  await shows(page, '#status', 'model.weights.h5: 5 layers');
  await page.locator('#outputs li').first().waitFor();
});

test("it fits a phone's width, and takes a touch", async (t) => {
  const page = await open(t, { viewport: { width: 360, height: 740 }, hasTouch: true });
  await page.locator('.node', { hasText: 'hidden' }).tap();
  await shows(page, '#activations', '(1, 32)');
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});
