// The pool's start and end in Chromium.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after, test } from 'node:test';
import { ISOLATED, launchChromium, serve } from '../support/browser.js';
import { assertKerasScores, pixelsOf, ROOT } from '../support/digits.js';
import { eventually, HUNGRY } from './memories.js';

const browser = await launchChromium();
after(() => browser.close());

async function open(t, routes) {
  const blank = (_, response) => response.writeHead(200, { 'Content-Type': 'text/html' }).end();
  const server = await serve(ROOT, { headers: ISOLATED, routes: { '/': blank, ...routes } });
  t.after(server.close);
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(server.url);
  await page.evaluate(async () => {
    window.loadModel = (await import('/js/dist/index.js')).loadModel;
    window.digits = await (await fetch('/web/models/digits.keras')).blob();
  });
  return page;
}

test('a worker whose script comes after the timeout never joins its replacement', async (t) => {
  let late;
  const page = await open(t, {
    '/js/dist/thread.js': (_, response) => {
      late = response;
    },
  });
  const threads = await page.evaluate(async () => {
    window.model = await loadModel(digits, { threads: 2 });
    return model.threads;
  });
  assert.equal(threads, 2);
  late.writeHead(200, { 'Content-Type': 'text/javascript' });
  late.end(readFileSync(`${ROOT}/js/dist/thread.js`));
  await page.waitForTimeout(1000);
  assert.deepEqual(
    page.workers().map((worker) => new URL(worker.url()).protocol),
    ['blob:'],
  );
  const images = Array.from({ length: 16 }, (_, at) => pixelsOf(at)).flat();
  const rounds = await page.evaluate(
    (images) =>
      Array.from({ length: 50 }, () => [...model.predict(Float32Array.from(images)).data]),
    images,
  );
  for (const scores of rounds) assertKerasScores(scores, { rows: 16 });
});

test('a page outgrows its first reservation, and is left with one worker', async (t) => {
  const page = await open(t);
  const results = await page.evaluate(async (json) => {
    window.model = await loadModel(json, { weights: [[2]], threads: 2 });
    return [1, 300, 1].map((rows) => {
      const data = new Float32Array(rows).fill(rows);
      return model.predict({ data, shape: [1, rows, 1, 1] }).data[0];
    });
  }, HUNGRY[0]);
  assert.deepEqual(results, [2, 600, 2]);
  await eventually(() => page.workers().length === 1);
  await page.evaluate(() => model.dispose());
  await eventually(() => !page.workers().length);
});

test('more disposed models can be referenced than a page may have memories', async (t) => {
  const page = await open(t);
  const threads = await page.evaluate(async () => {
    const kept = [];
    while (kept.length < 140) {
      const model = await loadModel(digits, { threads: 2 });
      model.predict(new Float32Array(784));
      kept.push({ model, layers: model.layers });
      model.dispose();
    }
    return kept.map(({ model }) => model.threads);
  });
  assert.deepEqual(threads, Array(140).fill(2));
});
