// Usage: node bench/data.js [--rows N] [--dist FOLDER] [--only REGEX]
// Times many rows of four columns through a small classifier, in each form that callers have them.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { createBuilder } from '../js/graph.js';
import { median, short } from './figures.js';

const COLUMNS = 4;
const ROUNDS = 5;

const { values: flags } = parseArgs({
  options: {
    rows: { type: 'string', default: '1000000' },
    dist: { type: 'string', default: fileURLToPath(new URL('../js/dist', import.meta.url)) },
    only: { type: 'string', default: '' },
  },
});
const rows = Number(flags.rows);
const folder = mkdtempSync(join(tmpdir(), 'kerasm-bench-'));
const MODEL = join(folder, 'model.keras');

async function saveModel() {
  const builder = await createBuilder();
  const inputs = builder.input({ shape: [COLUMNS] });
  const hidden = builder.layer('Dense', { units: 16, activation: 'relu' })(inputs);
  const outputs = builder.layer('Dense', { units: 3, activation: 'softmax' })(hidden);
  writeFileSync(MODEL, await builder.model({ inputs, outputs }).save());
}

const doubles = Float64Array.from({ length: rows * COLUMNS }, (_, at) =>
  Number((3 * Math.sin(at)).toFixed(5)),
);
const nested = () =>
  Array.from({ length: rows }, (_, row) => [
    ...doubles.subarray(row * COLUMNS, (row + 1) * COLUMNS),
  ]);

/** @type {Record<string, () => unknown>} */
const ARRAYS = {
  Float32Array: () => new Float32Array(doubles),
  Float64Array: () => doubles,
  'Float64Array of integers': () => doubles.map(Math.round),
  Int32Array: () => new Int32Array(doubles),
  Uint8Array: () => new Uint8Array(doubles),
  BigInt64Array: () => BigInt64Array.from(doubles, (value) => BigInt(Math.round(value))),
  'a flat list': () => ({ data: [...doubles], shape: [rows, COLUMNS] }),
  'nested lists': nested,
};

function npy() {
  const header = `{'descr': '<f8', 'fortran_order': False, 'shape': (${rows}, ${COLUMNS})}`;
  const start = Buffer.from(`\x93NUMPY\x01\0\x76\0${header.padEnd(0x75)}\n`, 'latin1');
  return Buffer.concat([start, Buffer.from(doubles.buffer)]);
}

/** @type {Record<string, () => string | Buffer>} */
const FILES = {
  csv: () => `a,b,c,d\n${nested().join('\n')}\n`,
  json: () => JSON.stringify(nested()),
  npy,
};
const CONVERSIONS = ['csv csv', 'json json', 'npy json', 'npy csv', 'npy npy'];

/** @param {() => unknown} work */
function milliseconds(work) {
  const began = performance.now();
  work();
  return performance.now() - began;
}

/** @param {string} name */
const isWanted = (name) => new RegExp(flags.only).test(name);

try {
  await saveModel();
  const { loadModel } = await import(pathToFileURL(resolve(flags.dist, 'index.js')).href);
  const model = await loadModel(MODEL);
  for (const name of Object.keys(ARRAYS).filter(isWanted)) {
    const input = ARRAYS[name]();
    const times = Array.from({ length: ROUNDS }, () => milliseconds(() => model.predict(input)));
    console.log(`${rows} rows as ${name}: ${short(median(times))} ms`);
  }
  for (const [from, to] of CONVERSIONS.map((pair) => pair.split(' '))) {
    const name = `${from} to ${to}`;
    if (!isWanted(name)) continue;
    const [input, output] = [`in.${from}`, `out.${to}`].map((file) => join(folder, file));
    writeFileSync(input, FILES[from]());
    const command = [resolve(flags.dist, 'cli.js'), 'predict', MODEL, input, '--output', output];
    const time = milliseconds(() => {
      const { status } = spawnSync(process.execPath, command, { stdio: 'inherit' });
      if (status !== 0) throw new Error(`${name} failed`);
    });
    console.log(`${rows} rows from ${name}: ${short(time)} ms`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
