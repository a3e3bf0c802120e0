// Usage: node shrink.js CONFORMANCE CASE...
// How small each case's model gets, and how far its outputs move on the case's inputs, as the table
// in docs/saving.md.
import { readFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { loadModel } from 'kerasm';
import { Movement } from '../js/cli/shrink/movement.js';

const [conformance, ...folders] = process.argv.slice(2);
const { decode } = await import(pathToFileURL(resolve(conformance, 'tensors.mjs')).href);

/** @type {(outputs: any) => any[]} */
const tensorsOf = (outputs) =>
  outputs.dtype ? [outputs] : Object.values(outputs).flatMap(tensorsOf);

/** @param {number} share */
const percent = (share) => `${Number((100 * share).toPrecision(share < 0.1 ? 2 : 3))}%`;

/** @param {string} folder */
async function rowOf(folder) {
  const { files, runs, error } = JSON.parse(readFileSync(join(folder, 'case.json'), 'utf8'));
  if (error) return undefined;
  let bytes = 0;
  const model = await loadModel(join(folder, files[0].model), {
    weights: files[0].weights && join(folder, files[0].weights),
    onProgress: ({ total }) => (bytes = total),
  });
  /** @type {(each: typeof model) => any[]} */
  const resultsOf = (each) =>
    runs.flatMap((/** @type {any} */ run) => tensorsOf(each.predict(decode(run.inputs))));
  const before = resultsOf(model);
  const cells = [basename(folder), `${(bytes / 1e6).toFixed(2)} MB`];
  for (const precision of /** @type {const} */ (['float32', 'float16', 'int8'])) {
    const file = await model.save({ precision });
    const copy = await loadModel(file);
    const moved = resultsOf(copy).map((after, at) => {
      const movement = new Movement('');
      movement.add(before[at], after);
      const { largest = Number.NaN, scale = 1 } = movement.figures().floats ?? {};
      return largest / scale;
    });
    copy.dispose();
    const size = percent(file.length / bytes);
    cells.push(size, ...(precision === 'float32' ? [] : [percent(Math.max(...moved))]));
  }
  model.dispose();
  return `| ${cells.join(' | ')} |`;
}

console.log('| Model | As published | float32 | float16 | Moved | int8 | Moved |');
console.log('|---|---|---|---|---|---|---|');
for (const folder of folders) {
  const row = await rowOf(folder);
  if (row) console.log(row);
}
