// Usage: node example.js PROGRAM
// Runs the example that opens include/kerasm.h, and compares what it prints with the wasm's result.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadModel } from 'kerasm';
import { assertClose } from '../support/cases.js';
import { DIGITS_MODEL, DIGITS_SAMPLES } from '../support/digits.js';
import { unzip } from '../support/zip.js';

const run = (path) => spawnSync(process.argv[2], [path], { encoding: 'utf8' });

const stroke = new Float32Array(28 * 28);
for (let row = 4; row < 24; row++) stroke.fill(1, 28 * row + 13, 28 * row + 15);
const expected = (await loadModel(DIGITS_MODEL)).predict(stroke);
assert(expected.data[1] > 0.9, 'the stroke reads as a 1');

const unzipped = mkdtempSync(join(tmpdir(), 'kerasm-'));
process.on('exit', () => rmSync(unzipped, { recursive: true }));
for (const [name, bytes] of Object.entries(unzip(await readFile(DIGITS_MODEL)))) {
  writeFileSync(join(unzipped, name), bytes);
}
for (const path of [DIGITS_MODEL, unzipped]) {
  const { status, stdout, stderr } = run(path);
  assert.equal(status, 0, stderr);
  const data = stdout.match(/(?<= )\S+/g).map(Number);
  assertClose({ ...expected, data }, expected);
}

for (const [path, message] of [
  [DIGITS_SAMPLES, /^"digits.json" is .*\n$/],
  [join(unzipped, 'absent'), /^cannot read .*\n$/],
]) {
  const { status, stderr } = run(path);
  assert.equal(status, 1);
  assert.match(stderr, message);
}
console.log("The header's example gives the same scores natively as the wasm does.");
