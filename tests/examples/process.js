import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { ROOT } from '../support/digits.js';

/** Starts a program that is ended with the test. `printed` waits for a line, and gives its match. */
export function start(t, program, args, env = {}) {
  const child = spawn(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: ['pipe', 'pipe', 'pipe'],
  });
  const lines = createInterface({ input: child.stdout });
  const output = { lines: [], errors: '' };
  lines.on('line', (line) => output.lines.push(line));
  child.stderr.on('data', (chunk) => {
    output.errors += chunk;
  });
  const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
  t.after(() => child.kill('SIGKILL'));
  const printed = (pattern) =>
    new Promise((resolve, reject) => {
      lines.on('line', (line) => pattern.test(line) && resolve(line.match(pattern)));
      ended.then(({ errors }) => reject(new Error(`${program} ended: ${errors}`)), reject);
    });
  return { child, ended, printed };
}
