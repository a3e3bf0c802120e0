// The `cache` option in Chromium. Each visit is a new page, and the browser's HTTP cache holds nothing.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { loadModel } from 'kerasm';
import { launchChromium, serve } from '../support/browser.js';
import { assertKerasScores, DIGITS_MODEL, pixelsOf, ROOT } from '../support/digits.js';

let browser;
before(async () => {
  browser = await launchChromium();
});
after(() => browser?.close());

const dense = { name: 'dense', units: 1, batch_input_shape: [null, 1] };
const shard = (name, shape) => ({
  paths: [`${name}.bin`],
  weights: [{ name: `dense/${name}`, shape, dtype: 'float32' }],
});
const floats = (value) => Buffer.from(Float32Array.of(value).buffer);

/** A model in three files, which for an input of 10 gives 11 times its version. */
const sharded = (version, name = `model${version}`) => ({
  'model.json': JSON.stringify({
    modelTopology: {
      class_name: 'Sequential',
      config: { name, layers: [{ class_name: 'Dense', config: dense }] },
    },
    weightsManifest: [shard('kernel', [1, 1]), shard('bias', [1])],
  }),
  'kernel.bin': floats(version),
  'bias.bin': floats(version),
});
const ALL = ['bias.bin', 'kernel.bin', 'model.json'];

const hashOf = (body) => createHash('sha1').update(body).digest();
const byEtag = (body) => ({ ETag: `"${hashOf(body).toString('hex')}"` });
const byDate = (body) => ({
  'Last-Modified': new Date(hashOf(body).readUint32BE() * 100).toUTCString(),
});

async function predictInPage({ entry, url, options, x }) {
  const { loadModel } = await import(`/${entry}.js`);
  try {
    const model = await loadModel(url, { cache: true, ...options });
    const { data } = await model.predict(Float32Array.from(x));
    await model.dispose();
    return data.length === 1 ? data[0] : [...data];
  } catch ({ code }) {
    return code;
  }
}

/** A page, and under /models/ the `files` of a host that a test may change, or give `faults` by name. */
async function startSite(
  t,
  { files = sharded(1), versionOf = byEtag, isForeign, routes: extra } = {},
) {
  const site = { files, faults: {}, downloads: [] };
  const send = (name) => (request, response) => {
    const body = site.files[name];
    const version = versionOf(body);
    response.setHeader('Access-Control-Allow-Origin', '*').setHeader('Cache-Control', 'no-store');
    if (request.method === 'OPTIONS') return response.writeHead(403).end();
    if (site.faults[name]?.(response, request)) return;
    if (version.ETag && request.headers['if-none-match'] === version.ETag)
      return response.writeHead(304).end();
    if (request.method === 'GET') site.downloads.push(name);
    response.writeHead(200, version).end(body);
  };
  const routes = Object.fromEntries(
    Object.keys(files).map((name) => [`/models/${name}`, send(name)]),
  );
  routes['/'] = (_, response) =>
    response.setHeader('Content-Type', 'text/html').end('<!doctype html>');
  const servers = [];
  for (let count = isForeign ? 2 : 1; count--; ) {
    servers.push(await serve(join(ROOT, 'js/dist'), { routes: { ...routes, ...extra } }));
  }
  site.close = () => servers.forEach(({ close }) => void close());
  const context = await browser.newContext();
  t.after(() => context.close().then(site.close));

  site.open = async (use) => {
    const page = await context.newPage();
    await page.goto(servers[0].url);
    return use(page).finally(() => page.close());
  };
  /** Gives the result or the error's code, and then the files that were downloaded. */
  site.visit = ({ path = 'model.json', prepare, entry = 'index', options, x = [10] } = {}) =>
    site.open(async (page) => {
      site.downloads = [];
      await prepare?.(page);
      const url = `${servers.at(-1).url}/models/${path}`;
      const result = await page.evaluate(predictInPage, { entry, url, options, x });
      return [result, ...site.downloads.sort()];
    });
  return site;
}

const drop = (response) => response.destroy();
const status = (code) => (response) => response.writeHead(code).end();
const cutOff = (response) =>
  response
    .writeHead(200, { 'Content-Length': 4, ETag: '"cut"' })
    .write('ab', () => response.destroy()) || true;
const offline = Object.fromEntries(ALL.map((name) => [name, drop]));

const HOSTS = {
  'an ETag': {},
  'only a date': { versionOf: byDate },
  'another origin, which allows no preflight': {
    isForeign: true,
    versionOf: (body) => ({ ...byEtag(body), 'Access-Control-Expose-Headers': 'ETag' }),
  },
};

for (const [name, host] of Object.entries(HOSTS)) {
  test(`a model is downloaded once for each version, with ${name}`, async (t) => {
    const site = await startSite(t, host);
    assert.deepEqual(await site.visit(), [11, ...ALL]);
    assert.deepEqual(await site.visit(), [11]);
    site.files = sharded(2);
    assert.deepEqual(await site.visit(), [22, ...ALL]);
    site.files['bias.bin'] = floats(5);
    assert.deepEqual(await site.visit(), [25, 'bias.bin']);
    assert.deepEqual(await site.visit(), [25]);
    site.faults = offline;
    assert.deepEqual(await site.visit(), [25]);
    const count = async () => (await (await caches.open('kerasm')).keys()).length;
    assert.equal(await site.open((page) => page.evaluate(count)), 1);
  });
}

test('a .keras file is kept by a worker, for the page too, and only if asked', async (t) => {
  const site = await startSite(t, { files: { 'digits.keras': readFileSync(DIGITS_MODEL) } });
  const downloadsOf = async (entry, options) => {
    const [scores, ...downloads] = await site.visit({
      path: 'digits.keras',
      x: pixelsOf(0),
      entry,
      options,
    });
    assertKerasScores(scores, { rows: 1 });
    return downloads.length;
  };
  assert.equal(await downloadsOf('worker', { cache: false }), 1);
  assert.equal(await downloadsOf('worker'), 1);
  assert.equal(await downloadsOf('worker'), 0);
  assert.equal(await downloadsOf('index', { cache: false }), 1);
  site.faults['digits.keras'] = drop;
  assert.equal(await downloadsOf('worker'), 0);
  assert.equal(await downloadsOf('index'), 0);
});

test('checkModel keeps a model with its weights and source, and uses them offline', async (t) => {
  const digits = await loadModel(DIGITS_MODEL);
  const files = {
    'model.json': JSON.stringify(digits),
    'weights.keras': readFileSync(DIGITS_MODEL),
    'train.py': 'import keras\n',
  };
  const site = await startSite(t, { files });
  const options = { weights: '/models/weights.keras', python: ['/models/train.py'], cache: true };
  const check = async (options) =>
    (await import('/graph.js')).checkModel('/models/model.json', options);
  const problems = () => site.open((page) => page.evaluate(check, options));
  assert.deepEqual(await problems(), []);
  assert.deepEqual(site.downloads.sort(), Object.keys(files).sort());

  const [scores, ...downloads] = await site.visit({ entry: 'worker', options, x: pixelsOf(0) });
  assertKerasScores(scores, { rows: 1 });
  assert.deepEqual(downloads, []);
  for (const name in files) site.faults[name] = drop;
  assert.deepEqual(await problems(), []);
});

test('an update that breaks off leaves the old version whole', async (t) => {
  const site = await startSite(t);
  await site.visit();
  for (const files of [sharded(2), sharded(2, 'model1')]) {
    site.files = files;
    for (const fault of [drop, cutOff, status(503)]) {
      site.faults = { 'bias.bin': fault };
      assert.equal((await site.visit())[0], 11);
    }
  }
  site.faults = offline;
  assert.deepEqual(await site.visit(), [11]);
  site.faults = {};
  assert.equal((await site.visit())[0], 22);
});

test("a new manifest gets new shards, whatever the shards' headers say", async (t) => {
  const site = await startSite(t, { versionOf: (body) => byEtag(body.length > 4 ? body : '') });
  await site.visit();
  site.files = sharded(2);
  assert.deepEqual(await site.visit(), [22, ...ALL]);
});

test('a file that is cut off is not kept', async (t) => {
  const site = await startSite(t);
  const short = (response) => response.writeHead(200, byEtag(floats(1))).end('ab');
  for (const [fault, code] of [
    [cutOff, 'network'],
    [short, 'bad-weights'],
  ]) {
    site.faults = { 'bias.bin': fault };
    assert.equal((await site.visit())[0], code);
  }
  site.faults = {};
  assert.deepEqual(await site.visit(), [11, ...ALL]);
});

test('a refusal is not taken for being offline, and a host may refuse HEAD', async (t) => {
  const site = await startSite(t, { versionOf: byDate });
  await site.visit();
  site.faults = { 'model.json': status(403) };
  assert.deepEqual(await site.visit(), ['network']);
  site.files = sharded(2);
  site.faults = {
    'model.json': (response, { method }) => method === 'HEAD' && status(405)(response),
  };
  assert.deepEqual(await site.visit(), [22, ...ALL]);
});

test('files with no version are downloaded again, and kept for offline', async (t) => {
  const site = await startSite(t, { versionOf: () => ({}) });
  await site.visit();
  site.files = sharded(2);
  assert.deepEqual(await site.visit(), [22, ...ALL]);
  site.faults = offline;
  assert.deepEqual(await site.visit(), [22]);
});

async function shortenEntries() {
  const cache = await caches.open('kerasm');
  for (const key of await cache.keys()) {
    const entry = await cache.match(key);
    await cache.put(key, new Response((await entry.blob()).slice(0, -1), entry));
  }
}

async function fillStorage(page) {
  const session = await page.context().newCDPSession(page);
  await session.send('Storage.overrideQuotaForOrigin', {
    origin: new URL(page.url()).origin,
    quotaSize: 1,
  });
}

const HINDRANCES = {
  full: fillStorage,
  missing: (page) => page.evaluate(() => delete window.caches),
  forbidden: (page) =>
    page.evaluate(() => {
      caches.open = () => Promise.reject(new DOMException('', 'SecurityError'));
    }),
  damaged: (page) => page.evaluate(shortenEntries),
  'without its code': (page) => page.route('**/load-cache-*', (route) => route.abort()),
};

for (const [name, prepare] of Object.entries(HINDRANCES)) {
  test(`a cache that is ${name} only costs the download`, async (t) => {
    const site = await startSite(t);
    assert.deepEqual(await site.visit({ prepare }), [11, ...ALL]);
    assert.deepEqual(await site.visit({ prepare }), [11, ...ALL]);
  });
}

test("with the docs' service worker, a page starts with no server at all", async (t) => {
  const docs = readFileSync(join(ROOT, 'docs/deployment.md'), 'utf8');
  const [script] = /^\/\/ service-worker\.js.*?(?=^```)/ms.exec(docs);
  const send = (_, response) => response.setHeader('Content-Type', 'text/javascript').end(script);
  const site = await startSite(t, { routes: { '/service-worker.js': send } });
  await site.open((page) =>
    page.evaluate(async () => {
      await navigator.serviceWorker.register('/service-worker.js');
      await navigator.serviceWorker.ready;
    }),
  );
  assert.deepEqual(await site.visit({ entry: 'worker' }), [11, ...ALL]);
  site.close();
  assert.deepEqual(await site.visit({ entry: 'worker' }), [11]);
});

test('Node has no cache, and loads as without the option', async () => {
  const model = await loadModel(DIGITS_MODEL, { cache: true });
  assertKerasScores(model.predict(Float32Array.from(pixelsOf(0))).data, { rows: 1 });
});
