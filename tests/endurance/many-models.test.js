// Chromium allows a page about 125 wasm memories, so small models must share one.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { launchChromium, serve } from '../support/browser.js';
import { assertKerasScores, pixelsOf, ROOT } from '../support/digits.js';

test('200 models are alive at once in Chromium', async (t) => {
  const blank = (_, response) => response.writeHead(200, { 'Content-Type': 'text/html' }).end();
  const server = await serve(ROOT, { routes: { '/': blank } });
  t.after(server.close);
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(server.url);
  const images = Array.from({ length: 200 }, (_, index) => pixelsOf(index));
  const scores = await page.evaluate(async (images) => {
    const { loadModel } = await import('/js/dist/index.js');
    const file = await (await fetch('/web/models/digits.keras')).blob();
    const models = await Promise.all(images.map(() => loadModel(file)));
    return models.map((model, at) => [...model.predict(Float32Array.from(images[at])).data]);
  }, images);
  assert.equal(scores.length, 200);
  assertKerasScores(scores.flat(), { rows: 200 });
});
