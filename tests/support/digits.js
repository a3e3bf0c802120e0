// The digit classifier, with held-out digits and the probabilities that Keras gives for them.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const DIGITS_MODEL = `${ROOT}web/models/digits.keras`;
export const DIGITS_SAMPLES = `${ROOT}web/models/digits.json`;
export const samples = JSON.parse(readFileSync(DIGITS_SAMPLES, 'utf8'));

/** The model's input for the sample at `index`, counting round and round the samples. */
export const pixelsOf = (index) =>
  samples[index % samples.length].pixels.map((level) => level / 255);

/** Checks `rows` rows of probabilities, flat, starting from the sample at `first`. */
export function assertKerasScores(scores, { rows = samples.length, first = 0 } = {}) {
  assert.equal(scores?.length, rows * 10, `expected ${rows} rows, found ${JSON.stringify(scores)}`);
  scores.forEach((score, at) => {
    const expected = samples[(first + Math.floor(at / 10)) % samples.length].keras[at % 10];
    assert(Math.abs(score - expected) < 1e-4, `score ${at} is ${score}, and ${expected} in Keras`);
  });
}
