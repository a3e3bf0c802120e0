// The built playground in Chromium, and the things that a person does to it.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { launchChromium, serve } from '../support/browser.js';
import { ROOT } from '../support/digits.js';

export const FILES = join(ROOT, 'tests/fixtures/files');
export const CASES = join(ROOT, 'tests/fixtures/cases');
export const PHONE = { viewport: { width: 390, height: 720 }, hasTouch: true, isMobile: true };

export const site = mkdtempSync(join(tmpdir(), 'kerasm-site-'));
execFileSync(process.execPath, [join(ROOT, 'tools/site.mjs'), join(site, 'any/folder')]);
export const routes = {};
const server = await serve(site, { routes });
const browser = await launchChromium([
  '--use-fake-device-for-media-stream',
  '--use-fake-ui-for-media-stream',
]);
after(async () => {
  await browser.close();
  server.close();
  rmSync(site, { recursive: true });
});

/** Opens a page of the site. The test fails if it throws, or sends anything anywhere. */
export async function visit(t, path, options) {
  const page = await browser.newPage(options);
  const faults = [];
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('request', (request) => {
    const isOwn = request.url().replace('blob:', '').startsWith(server.url);
    if (!isOwn || request.method() !== 'GET') faults.push(request.url());
  });
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(server.url + path);
  return page;
}

/** Opens the playground, and waits for its example. */
export async function open(t, options) {
  const page = await visit(t, '/any/folder/', options);
  await answers(page, 'Class 3');
  return page;
}

export async function shows(page, selector, hasText) {
  await page
    .locator(selector, { hasText })
    .first()
    .waitFor()
    .catch(async () => {
      const found = await textsOf(page, `${selector}, .error:not(:empty), #request-text`);
      assert.fail(`Expected ${hasText} in ${selector}, but found ${JSON.stringify(found)}`);
    });
}

export const answers = (page, text) => shows(page, '#answer', text);
export const textsOf = (page, selector) => page.locator(selector).allTextContents();
export const press = (page, name) => page.getByRole('button', { name }).first().click();
export const percent = (share) => `${(share * 100).toFixed(1)}%`;

/** Writes a file, which the site also serves under `/app/`, and gives its path. */
export function file(name, content) {
  const path = join(site, 'app', name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

/** A `.keras` file of layers in a row, each given as `[className, config]`. */
export async function modelFile(name, input, ...layers) {
  const g = await createBuilder();
  const inputs = g.input({ name: 'x', ...input });
  const outputs = layers.reduce((x, [className, config]) => g.layer(className, config)(x), inputs);
  return file(name, await g.model({ inputs, outputs }).save());
}

/** Drops files or folders from the disk, as a file manager does. */
export async function drop(page, ...files) {
  const devtools = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await devtools.send('Input.dispatchDragEvent', { type, x: 200, y: 200, data });
  }
}

/** Presses a button that opens the file chooser, and chooses. */
export async function choose(page, button, ...files) {
  const [chooser] = await Promise.all([page.waitForEvent('filechooser'), press(page, button)]);
  await chooser.setFiles(files);
}

/** Drops a model, and waits until it is on show. */
export async function load(page, ...files) {
  await page.locator('#status').evaluate((status) => status.replaceChildren());
  await drop(page, ...files);
  await shows(page, '#status', 'loaded in');
}

/** A PNG file that the browser paints, from `[colour, left, top, width, height]` boxes. */
export async function picture(page, name, [width, height], ...boxes) {
  const url = await page.evaluate(
    ([size, boxes]) => {
      const context = Object.assign(document.createElement('canvas'), size).getContext('2d');
      for (const [fillStyle, ...place] of boxes)
        Object.assign(context, { fillStyle }).fillRect(...place);
      return context.canvas.toDataURL();
    },
    [{ width, height }, boxes],
  );
  return file(name, Buffer.from(url.split(',')[1], 'base64'));
}

/** The red, green and blue at a place on the first canvas under `selector`. */
export const colourAt = (page, selector, x, y) =>
  page
    .locator(`${selector} canvas`)
    .first()
    .evaluate(
      (canvas, place) => [
        ...canvas
          .getContext('2d')
          .getImageData(...place, 1, 1)
          .data.slice(0, 3),
      ],
      [x, y],
    );

/** A model whose answer is the mean red, green and blue that it is given. */
export const meanColourModel = () =>
  modelFile('mean.keras', { shape: [16, 16, 3] }, ['GlobalAveragePooling2D']);
