// What a person sees when something goes wrong and nobody catches it.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { launchChromium, serve } from '../support/browser.js';
import { DIGITS_MODEL, ROOT } from '../support/digits.js';

const MODEL = JSON.stringify(DIGITS_MODEL);

function errorsOf(script, flags = []) {
  const args = [...flags, '--input-type=module', '-e', script];
  return spawnSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' }).stderr;
}

for (const [entry, script] of [
  ['kerasm', `await it.loadModel('absent.keras')`],
  ['kerasm', `(await it.loadModel(${MODEL})).predict([1])`],
  ['kerasm/graph', `(await it.createBuilder()).layer('Absent')`],
  ['kerasm/image', `it.imageToTensor(null)`],
  ['kerasm/top-k', `it.topK([1], 0)`],
  ['kerasm/worker', `(await it.loadModel(${MODEL})).predict([1])`],
]) {
  test(`an uncaught error prints no minified source: ${entry}, ${script.slice(-24)}`, () => {
    const printed = errorsOf(`import * as it from '${entry}'; ${script}`);
    assert.match(printed, /^\s*KerasmError: /);
    assert(printed.length < 3000, `${printed.length} characters`);
  });
}

test('every line of code in the bundles asks Node not to print it', () => {
  const folder = join(ROOT, 'js/dist');
  for (const name of readdirSync(folder).filter((name) => /^(?!embedded-).*\.js$/.test(name))) {
    const lines = readFileSync(join(folder, name), 'utf8').trimEnd().split('\n');
    const printed = lines.filter((line) => !/^#!|node-do-not-add-exception-line$/.test(line));
    assert.equal(printed.length, 0, name);
  }
});

const LOAD = `import { loadModel } from 'kerasm'; await loadModel(${MODEL})`;

test('a host with no SIMD is told so', { skip: process.arch !== 'x64' }, () => {
  const printed = errorsOf(LOAD, ['--no-enable-sse4-1']);
  assert.match(printed, /lacks WebAssembly SIMD/);
  assert.doesNotMatch(printed, /Serve it/);
});

test('so is one with no WebAssembly', () => {
  assert.match(errorsOf(`delete globalThis.WebAssembly; ${LOAD}`), /lacks WebAssembly SIMD/);
});

test('a module that is missing is still to be served', () => {
  const script = `import { loadModel } from 'kerasm'; await loadModel(${MODEL}, { wasm: () => 'absent.wasm' })`;
  assert.match(errorsOf(script), /absent\.wasm.*Serve it beside/);
});

test('a page in place of a module is named as one', () => {
  const script = `import { loadModel } from 'kerasm'; await loadModel(${MODEL}, { wasm: () => Buffer.from(' <html>') })`;
  assert.match(errorsOf(script), /the server sent an HTML page instead/);
});

test('a page whose policy forbids WebAssembly is told what to allow', async (t) => {
  const server = await serve(ROOT, {
    headers: { 'Content-Security-Policy': "default-src 'self'" },
    routes: {
      '/': (_, response) =>
        response.end('<!doctype html><script type="module" src="/page.js"></script>'),
      '/page.js': (_, response) =>
        response
          .setHeader('Content-Type', 'text/javascript')
          .end(`import { loadModel } from '/js/dist/index.js';
          await loadModel('/web/models/digits.keras');`),
    },
  });
  t.after(server.close);
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  const [error] = await Promise.all([page.waitForEvent('pageerror'), page.goto(server.url)]);
  assert.match(error.message, /Allow 'wasm-unsafe-eval'\.$/);
});
