import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../support/digits.js';
import { createProject, pack, run, tool } from './project.js';

const tarball = await pack();
const project = await createProject(tarball);
const installed = join(project, 'node_modules/kerasm');

test('publint has nothing to say', async () => {
  assert.match(await run(project, tool('publint'), ['run', '--strict', tarball]), /All good/);
});

test('attw finds the types right', async () => {
  const printed = await run(project, tool('attw'), [tarball, '--no-definitely-typed']);
  assert.match(printed, /No problems found/);
});

for (const [module, consumer] of [
  ['nodenext', 'consumer.ts'],
  ['preserve', 'consumer.ts'],
  ['node16', 'consumer.cts'],
]) {
  test(`a strict ${consumer} compiles with "module": "${module}"`, async () => {
    writeFileSync(join(project, consumer), readFileSync(join(project, 'consumer.ts')));
    const compilerOptions = {
      module,
      target: 'es2022',
      strict: true,
      exactOptionalPropertyTypes: true,
      noUncheckedIndexedAccess: true,
      skipLibCheck: false,
      noEmit: true,
      types: [],
    };
    writeFileSync(
      join(project, 'tsconfig.json'),
      JSON.stringify({ compilerOptions, files: [consumer] }),
    );
    assert.equal(await run(project, join(ROOT, 'node_modules/.bin/tsc'), []), '');
  });
}

test('it brings no other package', () => {
  const packages = readdirSync(join(project, 'node_modules')).filter((name) => name[0] !== '.');
  assert.deepEqual(packages, ['kerasm']);
});

test('it carries the notices of the code built into it', () => {
  const notices = readFileSync(join(installed, 'js/dist/NOTICES.txt'), 'utf8');
  for (const holder of [
    /Dave Gamble/,
    /Emscripten authors/,
    /Rich Felker/,
    /Adaltas/,
    /Haverbeke/,
    /Independent JPEG Group/,
  ]) {
    assert.match(notices, holder);
  }
});
