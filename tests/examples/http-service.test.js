import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertKerasScores, DIGITS_MODEL, pixelsOf } from '../support/digits.js';
import { start } from './process.js';

const SERVER = 'examples/http-service/server.js';

test('the HTTP service', async (t) => {
  const server = start(t, 'node', [SERVER, DIGITS_MODEL, '0']);
  const [url] = await server.printed(/http:\S+/);
  async function post(body, path = '/predict') {
    const response = await fetch(url + path, { method: 'POST', body });
    return { status: response.status, ...(await response.json()) };
  }

  await t.test('refuses bad requests in words', async () => {
    const wrongShape = await post('[[1, 2, 3]]');
    assert.equal(wrongShape.status, 400);
    assert.match(wrongShape.error, /pixels/);
    assert.equal((await post('{')).status, 400);
    assert.equal((await post('[]', '/elsewhere')).status, 404);
    assert.equal((await post(' '.repeat(17 << 20))).status, 413);
  });

  await t.test('gives each of many requests at once its own answer', async () => {
    const bodies = Array.from({ length: 60 }, (_, row) =>
      JSON.stringify({ data: pixelsOf(row), shape: [1, 28, 28, 1] }),
    );
    const answers = await Promise.all(bodies.map((body) => post(body)));
    assertKerasScores(
      answers.flatMap(({ data }) => data),
      { rows: 60 },
    );
  });

  await t.test('stops cleanly when asked', async () => {
    server.child.kill('SIGTERM');
    assert.equal((await server.ended).code, 0);
  });
});

test('the HTTP service does not start without its model', async (t) => {
  const { code, errors } = await start(t, 'node', [SERVER, 'missing.keras', '0']).ended;
  assert.equal(code, 1);
  assert.match(errors, /missing\.keras/);
});
