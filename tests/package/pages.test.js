import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import * as esbuild from 'esbuild';
import * as vite from 'vite';
import webpack from 'webpack';
import { ISOLATED, launchChromium, serve } from '../support/browser.js';
import { assertKerasScores } from '../support/digits.js';
import { withFirefox } from './firefox.js';
import { createProject, pack } from './project.js';
import { assertEverythingWorked } from './report.js';

const DIST = '/node_modules/kerasm/js/dist';
const project = await createProject(await pack());
const browser = await launchChromium();
after(() => browser.close());

async function serveDuring(t, folder, options) {
  const server = await serve(folder, options);
  t.after(server.close);
  return server;
}

/** Opens a page and gives the result of `script`, provided that it logged only `expected` errors. */
async function visit(url, { script = () => globalThis.report, expected } = {}) {
  const page = await browser.newPage();
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  try {
    await page.goto(url, { timeout: 120_000 });
    const result = await page.evaluate(script);
    assert.deepEqual(
      errors.filter((error) => !expected?.test(error)),
      [],
    );
    return result;
  } finally {
    await page.close();
  }
}

/** A folder with the page and the model, for a bundler to add page.js to. */
function siteFolder(name) {
  const folder = join(project, name);
  cpSync(join(project, 'public'), folder, { recursive: true });
  cpSync(join(project, 'index.html'), join(folder, 'index.html'));
  return folder;
}

/** A site with no bundler, whose imports are the URLs of the package's own files. */
function plainSite(name, packageOrigin = '') {
  const folder = siteFolder(name);
  cpSync(join(project, DIST), join(folder, DIST), { recursive: true });
  for (const file of ['page.js', 'everything.js', 'classify.js', 'double.js', 'samples.js']) {
    const source = readFileSync(join(project, file), 'utf8').replace(
      /'kerasm(?:\/([\w-]+))?'/g,
      (_, entry = 'index') => `'${packageOrigin}${DIST}/${entry}.js'`,
    );
    writeFileSync(join(folder, file), source);
  }
  return folder;
}

async function assertSiteWorks(t, folder, headers) {
  const { url } = await serveDuring(t, folder, { headers: { ...ISOLATED, ...headers } });
  assertEverythingWorked(await visit(url), { threads: 2 });
}

test("Vite's dev server", async (t) => {
  const server = await vite.createServer({
    root: project,
    logLevel: 'warn',
    server: { host: '127.0.0.1', port: 0, headers: ISOLATED },
  });
  t.after(() => server.close());
  await server.listen();
  assertEverythingWorked(await visit(server.resolvedUrls.local[0]), { threads: 2 });
});

test("Vite's build, without a warning", async (t) => {
  const customLogger = vite.createLogger('silent');
  const warn = t.mock.method(customLogger, 'warn');
  await vite.build({ root: project, customLogger, logLevel: 'warn' });
  assert.deepEqual(
    warn.mock.calls.map((call) => call.arguments[0]),
    [],
  );
  await assertSiteWorks(t, join(project, 'dist'));
});

test('webpack, without a warning', async (t) => {
  const path = siteFolder('webpack');
  const stats = await promisify(webpack)({
    mode: 'production',
    context: project,
    entry: './page.js',
    output: { path, filename: 'page.js' },
    // The hints count the modules that a page never fetches.
    performance: false,
  });
  assert.equal(stats.toString('errors-warnings'), 'webpack compiled successfully');
  await assertSiteWorks(t, path);
});

async function bundleWithEsbuild(name, options) {
  const outdir = siteFolder(name);
  const entryPoints = [join(project, 'page.js')];
  const { warnings } = await esbuild.build({ entryPoints, outdir, bundle: true, ...options });
  assert.deepEqual(warnings, []);
  return outdir;
}

for (const format of ['esm', 'iife']) {
  test(`esbuild to ${format}, which copies no assets`, async (t) => {
    const { url } = await serveDuring(t, await bundleWithEsbuild(format, { format }));
    assertEverythingWorked(await visit(url, { expected: /404/ }), { threads: 1 });
  });
}

test("esbuild, with the package's files copied beside the bundle", async (t) => {
  const folder = await bundleWithEsbuild('copied', { format: 'esm', conditions: ['production'] });
  cpSync(join(project, DIST), folder, { recursive: true });
  await assertSiteWorks(t, folder);
});

test('a module script, on one thread where the page is not isolated', async (t) => {
  const { url } = await serveDuring(t, plainSite('plain'));
  assertEverythingWorked(await visit(url), { threads: 1 });
});

test('a module script from another origin, as on a CDN', async (t) => {
  const headers = { 'Access-Control-Allow-Origin': '*' };
  const cdn = await serveDuring(t, project, { headers });
  await assertSiteWorks(t, plainSite('cdn', cdn.url));
  assert(cdn.requests.some((path) => path.endsWith('.wasm')));
});

test("a page whose CSP allows only 'self' and 'wasm-unsafe-eval'", async (t) => {
  const policy = "default-src 'self' 'wasm-unsafe-eval'; img-src data:";
  await assertSiteWorks(t, plainSite('csp'), { 'Content-Security-Policy': policy });
});

test("the page's own Web Worker", async (t) => {
  writeFileSync(join(project, 'empty.html'), '<link rel="icon" href="data:,">');
  const { url } = await serveDuring(t, project);
  const inWorker = () =>
    new Promise((resolve, reject) => {
      const worker = new Worker('/own-worker.js', { type: 'module' });
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message));
    });
  assertKerasScores(await visit(`${url}/empty.html`, { script: inWorker }));
});

test('Firefox', async (t) => {
  const folder = plainSite('firefox');
  writeFileSync(
    join(folder, 'index.html'),
    `<script type="module">
      const result = await import('./page.js').then(() => report).catch((e) => ({ error: String(e) }));
      fetch('/report', { method: 'POST', body: JSON.stringify(result) });
    </script>`,
  );
  const routes = {};
  const posted = new Promise((resolve) => {
    routes['/report'] = async (request, response) => {
      resolve(JSON.parse(await text(request)));
      response.end();
    };
  });
  const { url } = await serveDuring(t, folder, { headers: ISOLATED, routes });
  const report = await withFirefox(url, posted);
  assert.ifError(report.error);
  assertEverythingWorked(report, { threads: 2 });
});
