// Files that are read in many pieces, and results that are written in few.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { Pen } from '../../js/cli/write/pen.js';
import {
  assertFails,
  CLI,
  echoModel,
  file,
  folder,
  kerasm,
  outputOf,
  predicted,
} from './support.js';

const ROWS = 12_000;
const numbers = Array.from({ length: ROWS }, (_, row) => [row, row / 4]);
const pairs = echoModel('pairs.json', { shape: [2] });
const texts = echoModel('texts.json', { shape: [], dtype: 'string' });

function npyOf(rows, descr, Type) {
  const header = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${rows.length}, ${rows[0].length})}`;
  const start = Buffer.from(`\x93NUMPY\x01\0\x76\0${header.padEnd(0x75)}\n`, 'latin1');
  return Buffer.concat([start, Buffer.from(Type.from(rows.flat()).buffer)]);
}

test('quotes may hold line ends wherever a piece ends', () => {
  const wanted = numbers.map(([row]) => (row % 5000 < 2500 ? `é ${row}\n\n"a",\nb` : `${row}x`));
  wanted.push('long\n'.repeat(60_000));
  const cells = wanted.map((text) =>
    text.includes('\n') ? `"${text.replaceAll('"', '""')}"` : text,
  );
  assert.deepEqual(
    predicted([texts, file('quoted.csv', cells.join('\r\n')), '--no-header']),
    wanted,
  );
});

test('a fault names its line, after the whole batches before it', () => {
  // With 7 bytes to a line, one of the first seven pieces ends between a return and a line feed.
  const lines = Array(70_000).fill('1,2.5');
  const { stdout, stderr } = kerasm([
    'predict',
    pairs,
    file('late.csv', [...lines, '1,x'].join('\r\n')),
    '--output=-',
    '--to=jsonl',
  ]);
  assert.match(stderr, /line 70001, column 2: expected a number/);
  assert.equal(stdout, '[1,2.5]\n'.repeat(70_000 - (70_000 % 32)));
});

test('files whose pieces hold different counts of rows stay in step', () => {
  const model = echoModel('two.json', { name: 'a', shape: [2] }, { name: 'b', shape: [2] });
  const a = file('a.npy', npyOf(numbers, '<f8', Float64Array));
  const b = file('b.csv', numbers.join('\n'));
  const [, ...lines] = outputOf(['predict', model, a, b, '--to=csv']).trimEnd().split('\n');
  assert.deepEqual(
    lines,
    numbers.map((row) => `${row},${row}`),
  );
  const fewer = file('fewer.json', JSON.stringify(numbers.slice(1)));
  assertFails(['predict', model, a, fewer], /fewer.json ends after 11999 rows/);
});

test('a fault in a long .npy names its row', () => {
  const model = echoModel('whole.json', { shape: [2], dtype: 'int32' });
  const rows = numbers.map(([row]) => [row, row === 9000 ? 0.5 : 1]);
  const bytes = npyOf(rows, '<f4', Float32Array);
  assertFails(['predict', model, file('half.npy', bytes)], /row 9001: .* found 0.5/);
  assertFails(['predict', pairs, file('cut.npy', bytes.subarray(0, -9))], /but found 11998/);
});

test('a model whose rows depend on one another sees batches of 32, wherever a piece ends', async () => {
  const g = await createBuilder();
  const inputs = g.input({ shape: [3] });
  const outputs = g.op('cumsum', inputs, 0);
  const model = file('running.keras', await g.model({ inputs, outputs }).save());
  g.dispose();
  const ones = file('ones.npy', npyOf(Array(ROWS + 5).fill([1, 1, 1]), '<f8', Float64Array));
  assert.deepEqual(
    predicted([model, ones]).map(([sum]) => sum),
    Array.from({ length: ROWS + 5 }, (_, row) => (row % 32) + 1),
  );
});

test('a result is written while the next row is awaited', async () => {
  const args = [CLI, 'predict', texts, '--from=lines', '--to=jsonl', '--batch-size=1'];
  const child = spawn(process.execPath, args, { cwd: folder });
  for (const word of ['first', 'second']) {
    child.stdin.write(`${word}\n`);
    assert.equal(String(await once(child.stdout, 'data')), `"${word}"\n`);
  }
  child.stdin.end();
  await once(child, 'exit');
});

test('a float has the fewest digits that read back as it', () => {
  const pen = new Pen();
  const bits = Uint32Array.from({ length: 50_000 }, (_, at) => at * 85_899);
  const powers = Array.from({ length: 80 }, (_, at) => Number(`1e${at - 42}`));
  const ties = [1.0000005, 0.5 ** 10, 1234567.5, 2 ** 24, 0, -0, Number.NaN, -1 / 0];
  const twos = Array.from({ length: 277 }, (_, at) => 2 ** (at - 149));
  const below = powers.map((power) => power * (1 - 2 ** -24));
  const special = Float32Array.of(...powers, ...below, ...twos, ...ties);
  for (const value of [...new Float32Array(bits.buffer), ...special]) {
    const tries = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
    const shortest = tries.find((short) => Math.fround(short) === value) ?? value;
    pen.float(value);
    assert.equal(String(pen.take()), String(shortest));
  }
});
