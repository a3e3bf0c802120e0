// The declarations in js/dist, under `strict`: with the examples in the docs, and those in types/.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support/digits.js';
import { examplesIn, linkedProject, pages } from './pages.js';

/** What a fragment may use without showing where it comes from. */
const GIVENS = `
declare const loadModel: typeof import('kerasm').loadModel;
declare const model: import('kerasm/worker').WorkerModel;
declare const video: HTMLVideoElement;
declare const key: string;
interface WindowEventMap {
  fetch: Event & { request: Request; respondWith(response: Promise<Response>): void };
}
declare module '*.wasm' {
  const module: WebAssembly.Module;
  export default module;
}`;

/** What tsc finds wrong with `files` of `folder`. */
function complaints(folder, files, options) {
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: 'nodenext',
    target: 'es2022',
    typeRoots: [join(ROOT, 'node_modules/@types')],
    ...options,
  };
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions, files }));
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  const { status, stdout, stderr } = spawnSync(tsc, { cwd: folder, encoding: 'utf8' });
  return status === 0 ? '' : `tsc failed:\n${stdout}${stderr}`;
}

test("the docs' examples have the right types", () => {
  const folder = linkedProject();
  writeFileSync(join(folder, 'givens.d.ts'), GIVENS);
  const files = ['givens.d.ts'];
  for (const page of pages) {
    for (const language of ['js', 'ts']) {
      for (const { code, line } of examplesIn(page, language)) {
        // An error then has the name of the page, and its line there.
        files.push(`${page.replace('/', '-')}.${line}.m${language}`);
        writeFileSync(join(folder, files.at(-1)), '\n'.repeat(line) + code);
      }
    }
  }
  const options = { checkJs: true, types: ['node'] };
  assert.equal(complaints(folder, files, options), '');
});

for (const uses of ['ordinary', 'released']) {
  test(`${uses}.ts compiles`, () => {
    const folder = linkedProject();
    cpSync(new URL(`types/${uses}.ts`, import.meta.url), join(folder, 'uses.mts'));
    assert.equal(complaints(folder, ['uses.mts'], { noUncheckedIndexedAccess: true }), '');
  });
}
