import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync, gzipSync } from 'node:zlib';
import { launchChromium, serve } from '../support/browser.js';
import { ROOT } from '../support/digits.js';

const BUDGET_BYTES = 110_000;
const DIST = join(ROOT, 'js/dist');
const gzipped = (name) => gzipSync(readFileSync(join(DIST, name)), { level: 9 }).length;

async function runMobileNet() {
  const { loadModel } = await import('/index.js');
  const model = await loadModel('/model.keras');
  return [...model.predict(new Float32Array(224 * 224 * 3)).data];
}

test('a page fetches at most 110 KB gzipped to run MobileNetV2', async (t) => {
  const model = gunzipSync(readFileSync(join(ROOT, 'tests/fixtures/mobilenet_v2.keras.gz')));
  const routes = {
    '/': (_, response) => response.end('<!doctype html><link rel="icon" href="data:,">'),
    '/model.keras': (_, response) => response.end(model),
  };
  const server = await serve(DIST, { routes });
  t.after(server.close);
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(server.url);

  const scores = await page.evaluate(runMobileNet);
  assert.equal(scores.length, 1000);
  assert(scores.every((score, at) => Math.abs(score * 500_500 - (at + 1)) < 0.1));

  assert.deepEqual(
    server.requests.filter((path) => !routes[path]),
    ['/index.js', '/kerasm-core-relaxed.wasm'],
  );
  // A browser without relaxed SIMD fetches the plain module instead.
  for (const module of ['kerasm-core-relaxed.wasm', 'kerasm-core.wasm']) {
    const [script, wasm] = ['index.js', module].map(gzipped);
    t.diagnostic(`index.js ${script} + ${module} ${wasm} = ${script + wasm} bytes`);
    assert(script + wasm <= BUDGET_BYTES, `${script + wasm} bytes with ${module}`);
  }
});
