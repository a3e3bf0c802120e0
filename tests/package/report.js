import assert from 'node:assert/strict';
import { assertKerasScores } from '../support/digits.js';

/** Checks what `useEverything` in app/everything.js reports. */
export function assertEverythingWorked(report, { threads }) {
  assertKerasScores(report.direct);
  assertKerasScores(report.inWorker);
  assertKerasScores(report.threaded, { rows: 200 });
  assert.equal(report.threads, threads);
  assert.deepEqual(report.traced, [42, 42, 42]);
  assert.equal(report.imageDigit, 7);
  assert.equal(report.sharesErrorClass, true);
}
