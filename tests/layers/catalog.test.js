import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { contentsOf } from '../support/modules.js';
import { activationsOf, currentPage, layerFamilies, PAGE } from './catalog.js';
import { loadLayer } from './models.js';

const page = readFileSync(PAGE, 'utf8');

test('docs/layers.md matches the tables in the code', async () => {
  assert.equal(page, await currentPage(), 'run `make layers-doc`');
});

test('the page lists ops of every namespace', () => {
  const rows = page.split('| Namespace |')[1].trim().split('\n').slice(2);
  assert.equal(rows.length, 4);
  for (const row of rows) assert.match(row, /\| `\w+`.* \|$/);
  for (const name of ['einsum', 'reduce_sum', 'batch_dot', 'setdiff1d']) {
    assert.ok(page.includes(`\`${name}\``), name);
  }
});

test('no class is in two rows', () => {
  const names = [...layerFamilies().values()].flatMap(({ core, full }) => [...core, ...full]);
  assert.ok(names.length > 100);
  assert.deepEqual([...new Set(names)], names);
});

test('each activation that the page lists loads', async () => {
  const names = activationsOf(await contentsOf('full'));
  assert.ok(names.length > 30);
  for (const activation of names) {
    await assert.doesNotReject(loadLayer('Activation', { activation }, [[null, 2]]));
  }
});

test('docs/architecture.md names each primitive that the CPU runs', async () => {
  const architecture = readFileSync(new URL('architecture.md', PAGE), 'utf8');
  const { primitives } = await contentsOf('full');
  assert(primitives.length > 40);
  for (const name of primitives) assert(architecture.includes(`\`${name}\``), name);
});
