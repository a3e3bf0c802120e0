import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { DIGITS_MODEL, ROOT } from '../support/digits.js';
import { assertFails, CLI, echoModel, file, folder, kerasm, outputOf } from './support.js';

test('help and version go to standard output', () => {
  assert.match(outputOf(['--help']), /summary[\s\S]*predict[\s\S]*bench[\s\S]*check/);
  assert.match(outputOf(['predict', '-h']), /--batch-size N/);
  const { version } = JSON.parse(readFileSync(`${ROOT}package.json`, 'utf8'));
  assert.equal(outputOf(['--version']), `${version}\n`);
});

test('wrong usage exits with 2, and a bad model with 1', () => {
  const usage = { code: 2 };
  assertFails([], /Give a command/, usage);
  assertFails(['constructor'], /no command "constructor"/, usage);
  assertFails(['summary'], /Give a MODEL[\s\S]*kerasm summary --help/, usage);
  assertFails(['summary', DIGITS_MODEL, '--fast'], /--fast/, usage);
  assertFails(['bench', DIGITS_MODEL, '-b', '0'], /--batch-size/, usage);
  assertFails(['predict', DIGITS_MODEL, '--to', 'npy'], /needs a file/, usage);
  assertFails(['summary', 'absent.keras'], /absent\.keras/);
  assertFails(['predict', DIGITS_MODEL, 'absent.csv'], /absent\.csv/);
});

test('summary shows the layers, as a table or as JSON', () => {
  assert.match(outputOf(['summary', DIGITS_MODEL]), /hidden.*Dense/);
  const { inputs, layers } = JSON.parse(outputOf(['summary', DIGITS_MODEL, '--json']));
  assert.deepEqual(inputs, [{ name: 'pixels', shape: [null, 28, 28, 1], dtype: 'float32' }]);
  assert.equal(layers.find(({ name }) => name === 'hidden').className, 'Dense');
});

test('names from a file cannot drive the terminal', () => {
  const name = 'a\x1b[2J\x9b\r\u202eb';
  const good = echoModel('sly.json', { shape: [1], through: [['ReLU', { name }]] });
  const bad = echoModel('worse.json', { shape: [1], through: [[name, { name }]] });
  const runs = [
    ['summary', good],
    ['summary', good, '--json'],
    ['bench', good, '--profile', '--seconds', '0.01'],
    ['summary', bad],
    ['check', bad],
  ];
  for (const args of runs) {
    const { stdout, stderr } = kerasm(args);
    assert.match(stdout + stderr, /\[2J/);
    assert.doesNotMatch((stdout + stderr).replaceAll('\n', ''), /[\p{Cc}\u202e]/u);
  }
});

test('bench reports the shapes that it ran', () => {
  const model = echoModel('any.json', { shape: [null, null, 3], through: [['ReLU']] });
  assertFails(['bench', model], /give --size/, { code: 2 });
  const args = ['bench', model, '--size', '5,7', '-b', '2', '--seconds', '0.01', '--json'];
  const { shapes, runs, fastestMs, medianMs, p95Ms } = JSON.parse(outputOf(args));
  assert.deepEqual(shapes, [[2, 5, 7, 3]]);
  assert(runs >= 3 && fastestMs <= medianMs && medianMs <= p95Ms);
});

test('check passes a good model, and lists every fault of another', () => {
  assert.match(outputOf(['check', DIGITS_MODEL]), /can run/);
  const model = echoModel(
    'faults.json',
    { name: 'a', shape: [2], through: [['Mystery'], ['ReLU', { warp: 9 }], ['Enigma']] },
    { name: 'b', shape: [2], through: [['Activation', { activation: 'zigzag' }]] },
  );
  const { status, stdout } = kerasm(['check', model]);
  for (const cause of [/Mystery/, /warp/, /Enigma/, /zigzag/, /4 problems/])
    assert.match(stdout, cause);
  assert.equal(status, 1);
  assert.equal(JSON.parse(kerasm(['check', model, '--json']).stdout).length, 4);
  assert.match(kerasm(['check', file('page.keras', '<!doctype html>')]).stdout, /HTML/);
});

test('--custom-objects supplies what a file lacks', () => {
  const model = echoModel('custom.json', {
    shape: [],
    through: [['Activation', { activation: 'twice' }]],
  });
  const module = file(
    'custom.mjs',
    'export default { twice: (x) => ({ ...x, data: x.data.map((v) => 2 * v) }) };',
  );
  assert.deepEqual(
    JSON.parse(outputOf(['predict', model, '--custom-objects', module], '[1, 4]')),
    [2, 8],
  );
});

test('--max-memory holds every command to a size', () => {
  for (const command of ['summary', 'predict', 'bench', 'plan']) {
    assertFails([command, DIGITS_MODEL, '--max-memory', '10000'], /maxMemory/);
  }
  const codes = (size) =>
    JSON.parse(kerasm(['check', DIGITS_MODEL, '--json', '--max-memory', size]).stdout).map(
      ({ code }) => code,
    );
  assert.deepEqual(['10kB', '9.5KiB'].flatMap(codes), ['out-of-memory', 'out-of-memory']);
  assert.deepEqual(['20m', '0.5 GB'].flatMap(codes), []);
  for (const size of ['0', 'lots', '5 cows']) {
    assertFails(['summary', DIGITS_MODEL, '--max-memory', size], /takes a size/, { code: 2 });
  }
});

test('progress shows on a terminal, and is wiped', () => {
  const terminal = file('terminal.cjs', 'process.stderr.isTTY = true;');
  const args = [
    echoModel('echo.json', { shape: [] }),
    file('rows.csv', '4\n5\n'),
    '-o',
    'rows.json',
  ];
  const { stderr } = spawnSync(process.execPath, ['-r', `./${terminal}`, CLI, 'predict', ...args], {
    cwd: folder,
    encoding: 'utf8',
  });
  assert(stderr.endsWith('2 rows (100%)\r\x1b[K'), JSON.stringify(stderr));
});

test('plan shows each fused step, with its layers', () => {
  const lines = outputOf(['plan', DIGITS_MODEL, '-b', '2']).trimEnd().split('\n');
  assert.equal(lines[0], '%0 float32[2, 28, 28, 1] = input');
  assert.match(
    lines[1],
    /^%1 float32\[2, 14, 14, 12\] = convolution\(%0, .* then clamp.*# "edges"$/,
  );
  assert.equal(lines.at(-1), 'output %10');
});
