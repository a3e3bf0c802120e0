// docs/tensorflow-ops.md against the module. tfjs-ops.txt has the names in the op_list of
// @tensorflow/tfjs-converter 4.22.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { currentOpsPage, OPS_PAGE } from '../layers/catalog.js';
import { graph, node, placeholder } from '../tensorflow/graphs.js';

const page = readFileSync(OPS_PAGE, 'utf8');

/** The names in the last column of the first table after a heading. */
function opsUnder(heading) {
  const [table] = page.split(`## ${heading}\n\n`)[1].split('\n\n');
  const cells = table.split('\n').map((row) => row.split('|').at(-2));
  return cells.join().match(/(?<=`)\w+(?=`)/g);
}

const [leftOut, ofTheGraph] = ['Left out', 'Ops of the graph itself'].map(opsUnder);

async function isRefusedByName(op) {
  try {
    (await loadModel(graph([placeholder('x', [2]), node('y', op, ['x'])]))).dispose();
    return false;
  } catch ({ message }) {
    return message.includes(`The op "${op}"`);
  }
}

test('the page matches the tables in the code', () => {
  assert.equal(page, currentOpsPage(), 'run `make layers-doc`');
});

test('the ops that the page leaves out are refused by name', async () => {
  for (const op of leftOut) assert(await isRefusedByName(op), op);
});

test("the page's ops of the graph itself are known", async () => {
  for (const op of ofTheGraph) assert(!(await isRefusedByName(op)), op);
});

test("each of TensorFlow.js's ops runs, but for those of Decision Forests", () => {
  const theirs = readFileSync(new URL('tfjs-ops.txt', import.meta.url), 'utf8').match(/\w+/g);
  const ours = [...ofTheGraph, ...page.split('## Ops on tensors')[1].match(/(?<=`)\w+(?=`)/g)];
  assert.deepEqual(
    theirs.filter((op) => !ours.includes(op)),
    leftOut.filter((op) => op.startsWith('SimpleML')).sort(),
  );
});
