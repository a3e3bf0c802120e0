import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { Miniflare } from 'miniflare';
import { findProgram } from '../support/browser.js';
import { assertKerasScores, DIGITS_MODEL, ROOT } from '../support/digits.js';
import { createProject, pack, run, scratchFolder, tool } from './project.js';
import { assertEverythingWorked } from './report.js';

const project = await createProject(await pack());
const printedBy = async (program, ...args) => JSON.parse(await run(project, program, args));

test('Node, from an ES module', async () => {
  assertEverythingWorked(await printedBy('node', 'script.js'), { threads: 2 });
});

test('Node, from CommonJS', async () => {
  assertKerasScores(await printedBy('node', 'script.cjs'));
});

test('Bun', async () => {
  // Its install script, which only links to this, is not run.
  const builds = join(ROOT, 'tests/package/node_modules/@oven');
  const bun = join(builds, readdirSync(builds)[0], 'bin/bun');
  assertEverythingWorked(await printedBy(bun, '--no-install', 'script.js'), { threads: 2 });
});

test('Deno, allowed only to read', async () => {
  const report = await printedBy(tool('deno'), 'run', '--cached-only', '--allow-read', 'script.js');
  assertEverythingWorked(report, { threads: 2 });
});

test("Cloudflare's workerd, through the wasm option", async (t) => {
  // As Wrangler does, bundle the code and keep each imported .wasm as a module of its own.
  const outdir = join(project, 'cloudflare');
  await build({
    entryPoints: [join(project, 'cloudflare.js')],
    outdir,
    bundle: true,
    format: 'esm',
    conditions: ['workerd', 'worker', 'browser'],
    loader: { '.wasm': 'copy' },
    assetNames: '[name]',
  });
  for (const compatibilityFlags of [[], ['nodejs_compat']]) {
    const workerd = new Miniflare({
      cf: false,
      host: '127.0.0.1',
      compatibilityDate: '2026-04-01',
      compatibilityFlags,
      modulesRoot: outdir,
      modules: [
        { type: 'ESModule', path: join(outdir, 'cloudflare.js') },
        { type: 'CompiledWasm', path: join(outdir, 'kerasm-core.wasm') },
        { type: 'CompiledWasm', path: join(outdir, 'kerasm-python.wasm') },
      ],
    });
    t.after(() => workerd.dispose());
    const body = readFileSync(DIGITS_MODEL);
    const response = await workerd.dispatchFetch(await workerd.ready, { method: 'POST', body });
    const text = await response.text();
    assert(response.ok, text);
    assertKerasScores(JSON.parse(text));
    assert.equal(await (await workerd.dispatchFetch(await workerd.ready)).text(), '42');
  }
});

test('importing it on a server does nothing', async () => {
  assert.deepEqual(await printedBy('node', 'import-only.js'), { touched: [], added: [] });
});

test('the command is installed', async () => {
  const summary = await run(project, 'npx', ['kerasm', 'summary', 'public/digits.keras']);
  assert.match(summary, /hidden.*Dense/);
});

test('installed from git, with no compiler or make on the PATH', async () => {
  const repository = scratchFolder();
  const tracked = (await run(ROOT, 'git', ['ls-files', '-z'])).split('\0').filter(Boolean);
  for (const path of [...tracked, 'js/dist'].filter((path) => existsSync(join(ROOT, path)))) {
    cpSync(join(ROOT, path), join(repository, path), { recursive: true });
  }
  const git = (...args) => run(repository, 'git', args);
  await git('init');
  await git('add', '--force', '.');
  await git('-c', 'user.name=test', '-c', 'user.email=', 'commit', '--no-gpg-sign', '-m', 'Test');

  const PATH = scratchFolder();
  for (const name of ['node', 'npm', 'git', 'git-upload-pack', 'sh', 'basename', 'sed', 'uname']) {
    symlinkSync(findProgram(`${name.toUpperCase()}_PATH`, [name]), join(PATH, name));
  }
  const installed = await createProject(`git+${pathToFileURL(repository)}`, { PATH });
  assertKerasScores(JSON.parse(await run(installed, 'node', ['script.cjs'], { PATH })));
});
