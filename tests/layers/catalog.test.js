import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { currentPage, layerFamilies, PAGE } from './catalog.js';
import { loadLayer } from './models.js';

const page = readFileSync(PAGE, 'utf8');

test('docs/layers.md matches the tables in the code', () => {
  assert.equal(page, currentPage(), 'run `make layers-doc`');
});

test('no class is in two rows', () => {
  const names = [...layerFamilies().values()].flatMap(({ core, full }) => [...core, ...full]);
  assert.ok(names.length > 100);
  assert.deepEqual([...new Set(names)], names);
});

test('each activation that the page lists loads', async () => {
  const names = page
    .split('## Activations')[1]
    .split('<!--')[0]
    .match(/(?<=`)\w+(?=`)/g);
  assert.ok(names.length > 30);
  for (const activation of names) {
    await assert.doesNotReject(loadLayer('Activation', { activation }, [[null, 2]]));
  }
});
