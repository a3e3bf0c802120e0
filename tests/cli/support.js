// Runs the command line in a scratch folder.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { modelConfig } from '../support/configs.js';
import { ROOT } from '../support/digits.js';

export const CLI = join(ROOT, 'js/dist/cli.js');
export const folder = mkdtempSync(join(tmpdir(), 'kerasm-cli-'));
after(() => rmSync(folder, { recursive: true }));

/** Writes a file in the folder, and returns its name. */
export function file(name, content) {
  writeFileSync(join(folder, name), content);
  return name;
}

/** A model file that by default gives its inputs back, and so shows how they were read. */
export const echoModel = (name, ...inputs) => file(name, JSON.stringify(modelConfig(...inputs)));

export const kerasm = (args, input = '') =>
  spawnSync(process.execPath, [CLI, ...args], { cwd: folder, input, encoding: 'utf8' });

export function outputOf(args, input) {
  const { status, stdout, stderr } = kerasm(args, input);
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  return stdout;
}

export const predicted = (args, input) => JSON.parse(outputOf(['predict', ...args], input));

export function assertFails(args, message, { code = 1, input } = {}) {
  const { status, stderr } = kerasm(args, input);
  assert.match(stderr, message);
  assert.doesNotMatch(stderr, /\n {4}at /, 'a JavaScript stack');
  assert.equal(status, code);
}
