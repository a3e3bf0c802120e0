// An empty project that has installed the package, as a user would.
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { promisify } from 'node:util';
import { DIGITS_MODEL, ROOT, samples } from '../support/digits.js';

/** Keeps every tool off the network. */
const OFFLINE = {
  DO_NOT_TRACK: '1',
  BUN_ENABLE_CRASH_REPORTING: '0',
  DENO_NO_UPDATE_CHECK: '1',
  NO_COLOR: '1',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_offline: 'true',
  npm_config_update_notifier: 'false',
};

/** Runs a program to its end and returns what it printed; a failure shows both streams. */
export async function run(cwd, program, args, env = {}) {
  const options = { cwd, env: { ...process.env, ...OFFLINE, ...env }, timeout: 240_000 };
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}

/** A program from this folder's own dependencies. */
export const tool = (name) => join(ROOT, 'tests/package/node_modules/.bin', name);

/** A folder that is removed once the calling test, or file, is done. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'kerasm-')));
  after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Packs the package, and returns the tarball's path. */
export async function pack() {
  const folder = scratchFolder();
  const [{ filename }] = JSON.parse(await run(folder, 'npm', ['pack', '--json', ROOT]));
  return join(folder, filename);
}

/** Installs `specifier` beside the files of app/ and the digit classifier. */
export async function createProject(specifier, env) {
  const folder = scratchFolder();
  cpSync(join(ROOT, 'tests/package/app'), folder, { recursive: true });
  cpSync(DIGITS_MODEL, join(folder, 'public/digits.keras'));
  writeFileSync(join(folder, 'samples.js'), `export default ${JSON.stringify(samples)};`);
  writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
  // Offline, with an empty cache, this fails if the install wants any other package.
  await run(folder, 'npm', ['install', '--cache', scratchFolder(), specifier], env);
  return folder;
}
