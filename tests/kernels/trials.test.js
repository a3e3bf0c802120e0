import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { createBuilder } from 'kerasm/graph';
import { ISOLATED, launchChromium, serve } from '../support/browser.js';
import { runTrials } from './trials.js';

const COUNT = 40;
const TILES = { x86: 1, ARM: 2 };
/** Only the relaxed modules have it. */
const WIDE_TILE = 3;

/** Makes each new instance use one tile, whatever the host. It is also sent to the page. */
function forceTile(tile) {
  globalThis.plainInstantiate ??= WebAssembly.instantiate;
  globalThis.cores ??= [];
  WebAssembly.instantiate = async (...args) => {
    const instance = await globalThis.plainInstantiate(...args);
    if (instance.exports.km_choose_tile) globalThis.cores.push(instance.exports);
    instance.exports.km_choose_tile?.(tile);
    return instance;
  };
  for (const core of globalThis.cores) core.km_choose_tile(tile);
}

for (const [host, tile] of Object.entries(TILES)) {
  for (const threads of [1, 3]) {
    test(`kernels equal plain loops with the ${host} tile on ${threads} threads`, async () => {
      forceTile(tile);
      const options = { seed: 10 * tile + threads, count: COUNT, threads };
      assert.equal(await runTrials(createBuilder, options), COUNT);
    });
  }
}

async function predictSeparable() {
  const g = await (await import('/js/dist/graph.js')).createBuilder({ seed: 1 });
  const inputs = g.input({ shape: [9, 17, 24] });
  const outputs = g.layer('SeparableConv2D', { filters: 43, kernelSize: 3 })(inputs);
  const x = Float32Array.from({ length: 9 * 17 * 24 }, (_, at) => Math.sin(at));
  return [...g.model({ inputs, outputs }).predict(x).data];
}

test('the relaxed SIMD kernels equal plain loops in Chromium', async (t) => {
  const routes = { '/': (_, response) => response.setHeader('Content-Type', 'text/html').end() };
  const server = await serve(fileURLToPath(new URL('../..', import.meta.url)), {
    headers: ISOLATED,
    routes,
  });
  t.after(() => server.close());
  const browser = await launchChromium(['--js-flags=--wasm-revectorize']);
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(server.url);
  for (const tile of [...Object.values(TILES), WIDE_TILE]) {
    await page.evaluate(forceTile, tile);
    const passed = await page.evaluate(
      async (options) => {
        const graph = await import('/js/dist/graph.js');
        return (await import('/tests/kernels/trials.js')).runTrials(graph.createBuilder, options);
      },
      { seed: tile, count: COUNT, threads: tile },
    );
    assert.equal(passed, COUNT);
  }
  // Which form runs is decided by a clock, so it must never show in the results.
  const results = [];
  for (const tile of [TILES.x86, WIDE_TILE]) {
    await page.evaluate(forceTile, tile);
    results.push(await page.evaluate(predictSeparable));
  }
  assert.deepEqual(results[0], results[1]);
  for (const flavor of ['full', 'threads']) {
    assert(server.requests.includes(`/js/dist/kerasm-${flavor}-relaxed.wasm`));
  }
});
