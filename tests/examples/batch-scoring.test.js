import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { findProgram } from '../support/browser.js';
import { assertKerasScores, DIGITS_MODEL, pixelsOf } from '../support/digits.js';
import { start } from './process.js';

const FOLDER = 'examples/batch-scoring';

async function startRedis(t) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', ''];
  await start(t, findProgram('REDIS_SERVER', ['redis-server']), args).printed(/Ready to accept/);
  return { REDIS_URL: `redis://127.0.0.1:${port}`, LOCK_MS: '2000' };
}

function score(t, env, rows) {
  const { child, ended } = start(t, 'node', [`${FOLDER}/score.js`], env);
  child.stdin.end(rows.map((row) => JSON.stringify(row)).join('\n'));
  return ended;
}

test('killing a worker in the middle of a job loses no row', { timeout: 240_000 }, async (t) => {
  const env = await startRedis(t);
  const rows = Array.from({ length: 1234 }, (_, row) => pixelsOf(row));
  const scoring = score(t, env, rows);

  const frozen = ['--import', './tests/examples/freeze.js'];
  const victim = start(t, 'node', [...frozen, `${FOLDER}/worker.js`, DIGITS_MODEL], env);
  const [heldJob] = await victim.printed(/^Scoring rows .*/);
  victim.child.kill('SIGKILL');

  const workers = [0, 1].map(() => start(t, 'node', [`${FOLDER}/worker.js`, DIGITS_MODEL], env));
  const retried = Promise.any(workers.map(({ printed }) => printed(new RegExp(`^${heldJob}$`))));
  const [{ code, lines, errors }] = await Promise.all([scoring, retried]);
  assert.equal(code, 0, errors);
  assertKerasScores(
    lines.flatMap((line) => JSON.parse(line)),
    { rows: rows.length },
  );
});

test('a row of the wrong length is reported', { timeout: 240_000 }, async (t) => {
  const env = await startRedis(t);
  start(t, 'node', [`${FOLDER}/worker.js`, DIGITS_MODEL], env);
  const { code, errors } = await score(t, env, [pixelsOf(0), [1, 2, 3]]);
  assert.equal(code, 1);
  assert.match(errors, /rows 1 to 2: Each row must hold 784 numbers/);
});
