// Stopping a worker that is busy. A test that fails here does so by running out of time.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadModel } from 'kerasm/worker';
import { ISOLATED, launchChromium, serve } from '../support/browser.js';
import { modelConfig } from '../support/configs.js';
import { DIGITS_MODEL, ROOT } from '../support/digits.js';

const LIMIT = { timeout: 120_000 };
const ABORTED = { name: 'KerasmError', code: 'aborted' };

/** Quick to load, and hours to run. */
const POOL = ['AveragePooling2D', { pool_size: [255, 255], strides: [1, 1], padding: 'same' }];
const ENDLESS = modelConfig({ shape: [512, 512, 8], through: Array(200).fill(POOL) });
const INPUT_LENGTH = 512 * 512 * 8;
const ENDLESS_MODULE = 'data:text/javascript,for(;;);';

describe('in Node', () => {
  const countThreads = () => existsSync('/proc/self/task') && readdirSync('/proc/self/task').length;

  // Starts the threads that Node keeps for itself.
  before(async () => (await loadModel(DIGITS_MODEL)).dispose());

  for (const threads of [1, 3]) {
    test(`terminate stops a model on ${threads} threads, and its sub-models`, LIMIT, async () => {
      const idle = countThreads();
      const model = await loadModel(ENDLESS, { threads });
      assert.equal(model.threads, threads);
      const cut = await model.subModel({ outputs: 'x_1' });
      const calls = [model.predict(new Float32Array(INPUT_LENGTH)), cut.summary()];
      const failures = calls.map((call) => assert.rejects(call, ABORTED));
      await sleep(500);
      const disposal = model.dispose();
      await Promise.all([model.terminate(), model.terminate(), disposal, ...failures]);
      assert.equal(countThreads(), idle);
      await assert.rejects(cut.summary(), ABORTED);
      await cut.dispose();
    });
  }

  test('the signal stops a worker that is busy loading', LIMIT, async () => {
    const idle = countThreads();
    const loading = loadModel(DIGITS_MODEL, {
      customObjects: ENDLESS_MODULE,
      signal: AbortSignal.timeout(1000),
    });
    await assert.rejects(loading, ABORTED);
    while (countThreads() > idle) await sleep(10);
  });

  test('a script lives to see terminate settle, and then exits', () => {
    const script = `import { loadModel } from 'kerasm/worker';
      const model = await loadModel(process.argv[1], { threads: 2 });
      model.predict(new Float32Array(${INPUT_LENGTH})).catch(({ code }) => console.log(code));
      await new Promise((resolve) => setTimeout(resolve, 300));
      await model.terminate();
      console.log('ended');`;
    const args = ['--input-type=module', '-e', script, JSON.stringify(ENDLESS)];
    const printed = execFileSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8', ...LIMIT });
    assert.equal(printed, 'aborted\nended\n');
  });
});

describe('in Chromium', () => {
  let browser, page, server;

  before(async () => {
    const routes = {
      '/': (_, response) => response.setHeader('Content-Type', 'text/html').end('<!doctype html>'),
    };
    server = await serve(ROOT, { headers: ISOLATED, routes });
    browser = await launchChromium();
    page = await browser.newPage();
    await page.goto(server.url);
  });

  after(async () => {
    await browser?.close();
    server.close();
  });

  async function untilWorkers(count) {
    while (page.workers().length !== count) await sleep(20);
  }

  for (const threads of [1, 3]) {
    test(`terminate stops a model on ${threads} threads`, LIMIT, async () => {
      await page.evaluate(
        async ([config, threads, length]) => {
          const { loadModel } = await import('/js/dist/worker.js');
          globalThis.model = await loadModel(config, { threads });
          globalThis.failure = model.predict(new Float32Array(length)).catch(({ code }) => code);
        },
        [ENDLESS, threads, INPUT_LENGTH],
      );
      await untilWorkers(threads);
      await sleep(500);
      assert.equal(await page.evaluate(() => model.terminate().then(() => failure)), 'aborted');
      await untilWorkers(0);
    });
  }

  test('the signal stops a worker that is busy loading', LIMIT, async () => {
    await page.evaluate(async (customObjects) => {
      const { loadModel } = await import('/js/dist/worker.js');
      globalThis.stopper = new AbortController();
      globalThis.failure = loadModel('/web/models/digits.keras', {
        customObjects,
        signal: stopper.signal,
      }).catch(({ code }) => code);
    }, ENDLESS_MODULE);
    await untilWorkers(1);
    await sleep(500);
    assert.equal(await page.evaluate(() => stopper.abort() ?? failure), 'aborted');
    await untilWorkers(0);
  });
});
