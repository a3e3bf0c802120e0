import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertKerasScores, DIGITS_MODEL, pixelsOf, ROOT, samples } from '../support/digits.js';
import { assertFails, CLI, echoModel, file, folder, outputOf, predicted } from './support.js';

const npy = (name) => join(ROOT, `tests/cli/fixtures/${name}.npy`);
const grid = echoModel('grid.json', { shape: [2, 3] });
const ids = echoModel('ids.json', { shape: [], dtype: 'int64' });
const texts = echoModel('texts.json', { shape: [], dtype: 'string' });
const pair = echoModel('pair.json', { name: 'a', shape: [2] }, { name: 'b', shape: [] });
const GRIDS = [
  [
    [-0.5, -0.25, 0],
    [0.25, 0.5, 0.75],
  ],
  [
    [1, 1.25, 1.5],
    [1.75, 2, 2.25],
  ],
];
const PAIRS = [
  { a_1: [1, 2], b_3: 5 },
  { a_1: [3, 4], b_3: 6 },
];

test("gives Keras's scores for digits, over several batches", () => {
  const csv = file('digits.csv', samples.map((_, at) => pixelsOf(at)).join('\n'));
  assertKerasScores(predicted([DIGITS_MODEL, csv, '-b', '3']).flat());
  assert.equal(predicted([DIGITS_MODEL, csv, '--layer', 'hidden'])[0].length, 32);
});

for (const name of ['float16', 'float32', 'big-endian', 'fortran', 'flat-rows']) {
  test(`reads ${name}.npy`, () => assert.deepEqual(predicted([grid, npy(name)]), GRIDS));
}

test('reads a single row, texts and exact integers from .npy', () => {
  assert.deepEqual(predicted([grid, npy('one-row')]), [GRIDS[0]]);
  assert.deepEqual(predicted([texts, npy('texts')]), ['猫 🐈', '', 'cat']);
  assert.equal(outputOf(['predict', ids, npy('int64'), '--to', 'jsonl']), '9007199254740993\n-7\n');
});

test('writes the .npy that NumPy does, apart from its spacing', () => {
  outputOf(['predict', grid, npy('fortran'), '-o', 'out.npy', '-b', '1']);
  const [ours, numpy] = [join(folder, 'out.npy'), npy('float32')].map((path) => {
    const bytes = readFileSync(path);
    const end = 10 + bytes.readUInt16LE(8);
    const header = bytes.toString('latin1', 10, end).replace(/[\s,]/g, '');
    return [bytes.subarray(0, 8), end % 64, header, bytes.subarray(end)];
  });
  assert.deepEqual(ours, numpy);
});

const SAME_JSON = {
  'nested rows': JSON.stringify(GRIDS, null, 2),
  'flat rows after a BOM': `\ufeff${JSON.stringify(GRIDS.map((row) => row.flat()))}`,
  'JSON Lines': GRIDS.map((row) => JSON.stringify(row)).join('\r\n'),
  'a tensor': JSON.stringify({ shape: [2, 2, 3], data: GRIDS.flat(2) }),
  'numbers in quotes': JSON.stringify(GRIDS.map((row) => row.flat().map(String))),
  records: JSON.stringify(GRIDS.map((x, id) => ({ id, x }))),
};

for (const [name, json] of Object.entries(SAME_JSON)) {
  test(`reads JSON as ${name}`, () => assert.deepEqual(predicted([grid], json), GRIDS));
}

test('several inputs come from one file or from one each', () => {
  assert.deepEqual(predicted([pair], '{"b": [5, 6], "a": [[1, 2], [3, 4]]}'), PAIRS);
  assert.deepEqual(predicted([pair], '{"a": [1, 2], "b": 5}\n{"a": [3, 4], "b": 6}'), PAIRS);
  const [a, b] = [file('a.csv', '1,2\n3,4'), file('b.json', '[5, 6]')];
  assert.deepEqual(predicted([pair, `b=${b}`, a]), PAIRS);
  assert.equal(outputOf(['predict', pair, a, b, '--to', 'csv']), 'a_1_0,a_1_1,b_3\n1,2,5\n3,4,6\n');
  assertFails(['predict', pair, a, file('short.json', '[5]')], /short.json ends after 1 row/);
});

test('rows may differ in length where the model allows it', () => {
  const model = echoModel('any.json', { shape: [null], dtype: 'int32' });
  assert.deepEqual(predicted([model], '[[4, 5], [6], [7]]'), [[4, 5], [6], [7]]);
  assertFails(['predict', model, '--to', 'csv'], /both \[2\] and \[1\]/, { input: '4,5\n6\n' });
});

test('integers stay exact in JSON and CSV', () => {
  for (const input of ['[9007199254740993]', '["9007199254740993"]', '9007199254740993']) {
    assert.equal(outputOf(['predict', ids, '--to', 'jsonl'], input), '9007199254740993\n');
  }
});

const FAULTS = [
  [grid, '[[1,2,3,4,5,6],[1,2,3]]', /row 2: a flat row of 3 values/],
  [grid, '[[[1,2,3],[4,5]]]', /row 1: its lists differ/],
  [grid, '[[1,2,3,4,5,null]]', /row 1: .* found null/],
  [grid, '[[1,2,3,4,5,6]', /not valid JSON: it is cut off/],
  [grid, '[[[1,2],[3,4],[5,6]]]', /Row 1: .*\[1, 3, 2\]/],
  [grid, '[[NaN]]', /no NaN or Infinity/],
  [grid, '[[1,2,3,4,5,6],]', /Unexpected "]" at byte 15\./],
  [ids, '["1,234"]', /found the text "1,234"/],
  [ids, '[""]', /found the text ""/],
  [ids, '[1.5]', /takes int64 values, but found 1.5/],
  [pair, '[{"a": [1, 2]}]', /key "b"/],
  [grid, readFileSync(npy('float32')).subarray(0, -4), /cut off: expected 2 rows, but found 1/],
  [grid, readFileSync(npy('objects')), /dtype "\|O"/],
  [grid, 'PK\x03\x04', /archive/],
];

for (const [model, input, message] of FAULTS) {
  test(`fails with ${message}`, () => assertFails(['predict', model], message, { input }));
}

test('a failure leaves an earlier output file as it was', () => {
  const input = '[[1,2,3,4,5,6],[1]]';
  assertFails(['predict', grid, '-b', '1', '-o', file('kept.json', 'old')], /row 2/, { input });
  assert.equal(readFileSync(join(folder, 'kept.json'), 'utf8'), 'old');
  assert.deepEqual(
    readdirSync(folder).filter((name) => name.startsWith('kept')),
    ['kept.json'],
  );
});

for (const [format, start, row] of [
  ['JSON', '[', '[1,2,3,4,5,6],'],
  ['CSV', '', '1,2,3,4,5,6\n'],
]) {
  test(`answers ${format} before it ends, and stops quietly with its reader`, async () => {
    const child = spawn(process.execPath, [CLI, 'predict', grid, '--to', 'jsonl'], { cwd: folder });
    const closed = once(child, 'close');
    const errors = child.stderr.toArray();
    child.stdin.on('error', () => {}).write(start + row.repeat(10_000));
    const [first] = await once(child.stdout, 'data');
    assert.match(String(first), /^\[\[1,2,3\],\[4,5,6\]\]\n/);
    child.stdout.destroy();
    child.stdin.write(row.repeat(10_000));
    assert.deepEqual([await closed, await errors], [[0, null], []]);
  });
}
