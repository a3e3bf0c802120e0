// Loading over HTTP, from servers on this machine that misbehave as real ones do.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { loadModel } from 'kerasm';
import { serve } from '../support/browser.js';
import { assertLoads, assertRefused, bytesOf, FILES, layersModel } from './fixtures.js';

const archive = bytesOf('small.k3/model.keras');
const SECRET = { requestInit: { headers: { 'X-Api-Key': 'secret' } } };

async function start(t, routes = {}) {
  const server = await serve(FILES, { routes });
  t.after(server.close);
  return server;
}

const send = (body, headers) => (_, response) => response.writeHead(200, headers).end(body);
const redirect = (location) => (_, response) => response.writeHead(302, { location }).end();

/** Routes for files by name, which add each request to `seen`. */
const routesFor = (files, prefix, seen = []) =>
  Object.fromEntries(
    Object.entries(files).map(([name, body]) => [
      prefix + name,
      (request, response) => {
        seen.push(request);
        response.end(body);
      },
    ]),
  );

/** Sends half of the archive, and then leaves the response to `next`. */
const halfway = (next) => (_, response) => {
  response.writeHead(200, { 'Content-Length': archive.length });
  response.write(archive.subarray(0, archive.length / 2), () => next(response));
};

test('each form that is several files', async (t) => {
  const { url } = await start(t);
  const [k3, k2] = [`${url}/small.k3`, `${url}/small.k2`];
  await assertLoads(`${k3}/model.json`, { weights: `${k3}/parts.weights.json` });
  await assertLoads(`${k2}/model.json`, { weights: new URL(`${k2}/weights.index`) }, 'small.k2');
  await assertLoads(`${k2}/saved_model/saved_model.pb`, {}, 'small.k2');
});

test('HTTP errors name the status and the URL, but not its query', async (t) => {
  const { url, close } = await start(t, {
    '/broken': (_, response) => response.writeHead(503).end(),
  });
  await assertRefused(loadModel(`${url}/absent?key=secret`), 'network', /\/absent gave HTTP 404/);
  await assertRefused(loadModel(fetch(`${url}/broken`)), 'network', /\/broken gave HTTP 503/);
  close();
  await assertRefused(loadModel(`${url}/model`), 'network', /Cannot fetch .*\/model/);
});

test('redirected, compressed and unsized responses, with their progress', async (t) => {
  const packed = gzipSync(archive);
  const { url } = await start(t, {
    '/moved': redirect('/small.k3/model.keras'),
    '/packed': send(packed, { 'Content-Encoding': 'gzip', 'Content-Length': packed.length }),
    '/unsized': (_, response) => {
      for (let at = 0; at < archive.length; at += 999)
        response.write(archive.subarray(at, at + 999));
      response.end();
    },
  });
  for (const path of ['/moved', '/packed', '/unsized']) {
    const steps = [];
    await assertLoads(url + path, { onProgress: (step) => steps.push(step) });
    assert.deepEqual(steps.at(-1), { loaded: archive.length, total: archive.length });
    assert(
      steps.every(({ loaded, total }, at) => loaded <= total && !(loaded < steps[at - 1]?.loaded)),
    );
  }
});

test('a connection dropped in the middle of the body', async (t) => {
  const { url } = await start(t, { '/model': halfway((response) => response.destroy()) });
  await assertRefused(loadModel(`${url}/model`), 'network', /incomplete/);
});

test('an abort ends the load and its connection', async (t) => {
  const controller = new AbortController();
  let closed;
  const stall = halfway((response) => {
    closed = once(response, 'close');
    controller.abort();
  });
  const { url, requests } = await start(t, { '/model': stall });
  const { signal } = controller;
  await assertRefused(loadModel(`${url}/model`, { signal }), 'aborted', /aborted/);
  await closed;
  await assertRefused(loadModel(`${url}/model`, { requestInit: { signal } }), 'aborted', /aborted/);
  assert.equal(requests.length, 1);
});

test("an abort stops reading the caller's own response", async (t) => {
  const { url } = await start(t, { '/model': halfway(() => {}) });
  const controller = new AbortController();
  const options = {
    signal: controller.signal,
    onProgress: () => setTimeout(() => controller.abort()),
  };
  await assertRefused(loadModel(await fetch(`${url}/model`), options), 'aborted', /aborted/);
});

test('a size past a limit is refused from the headers, or as soon as it is reached', async (t) => {
  const { url } = await start(t, {
    '/vast': (_, response) => response.writeHead(200, { 'Content-Length': 2 ** 40 }).flushHeaders(),
    '/endless': (_, response) => response.write(Buffer.alloc(2 << 20)),
  });
  await assertRefused(loadModel(`${url}/vast`), 'limit', /16 GiB/);
  await assertRefused(
    loadModel(`${url}/endless`, { maxMemory: 1e6 }),
    'out-of-memory',
    /maxMemory/,
  );
});

test('shards download together, with the query and the headers', async (t) => {
  const { 'model.json': json, ...shards } = await layersModel();
  const [seen, held] = [[], []];
  const routes = { '/model.json': send(json) };
  for (const [path, respond] of Object.entries(routesFor(shards, '/', seen))) {
    // None is answered until all have been asked for.
    routes[path] = (request, response) => {
      if (held.push(() => respond(request, response)) < Object.keys(shards).length) return;
      for (const answer of held) answer();
    };
  }
  const { url } = await start(t, routes);
  await assertLoads(`${url}/model.json?token=1`, SECRET, 'small.k2');
  assert(seen.length > 2);
  assert(seen.every((each) => each.url.endsWith('?token=1') && each.headers['x-api-key']));
});

test('a missing shard is named', async (t) => {
  const { shard2: _, ...others } = await layersModel();
  const { url } = await start(t, routesFor(others, '/'));
  await assertRefused(loadModel(`${url}/model.json`), 'bad-weights', /"shard2" is missing/);
});

test('shards beside a manifest that moved to another origin get no credentials', async (t) => {
  const seen = [];
  const other = await start(t, routesFor(await layersModel(), '/v2/', seen));
  const { url } = await start(t, { '/model.json': redirect(`${other.url}/v2/model.json`) });
  await assertLoads(`${url}/model.json?token=1`, SECRET, 'small.k2');
  const shards = seen.filter((request) => request.url.includes('shard'));
  assert(shards.length > 2);
  assert(shards.every((each) => !each.url.includes('token') && !each.headers['x-api-key']));
});

test('a manifest cannot name another origin or folder', async (t) => {
  const other = await start(t);
  const elsewhere = `${other.url}/shard1`;
  for (const path of [elsewhere, elsewhere.slice('http:'.length), '../shard1', '%2e%2e/shard1']) {
    const files = await layersModel({ shardBytes: 999, edit: (group) => group.paths.fill(path) });
    const { url, requests } = await start(t, routesFor(files, '/in/'));
    await assert.rejects(
      loadModel(`${url}/in/model.json`, SECRET),
      /outside its folder|is missing/,
    );
    assert(requests.every((asked) => asked.startsWith('/in/')));
  }
  assert.deepEqual(other.requests, []);
});
