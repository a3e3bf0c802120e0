import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { _internal, loadModel } from 'kerasm';
import { readCase } from '../support/cases.js';

export const fixture = (name) =>
  fileURLToPath(new URL(`../fixtures/graph/${name}`, import.meta.url));

/** What Keras says about the cases and about random graphs; see fixtures/generate/graph.py. */
export const factsOf = (version) =>
  JSON.parse(gunzipSync(readFileSync(fixture(`facts.${version}.json.gz`))));

/** The model of the case graph/NAME, with its first run's `inputs` and `outputs`. */
export async function loadCase(name, options) {
  const { paths, runs } = readCase(`graph/${name}`);
  return { model: await loadModel(paths[0], options), ...runs[0] };
}

/** The model after a trip through JSON text. */
export const reload = (model, options) =>
  loadModel(JSON.parse(JSON.stringify(model)), { weights: model.getWeights(), ...options });

export const names = (parts) => parts.map((part) => part.name);
export const values = (tensor) => [...tensor.data];
export const floats = (shape, data) => ({ data: Float32Array.from(data), shape, dtype: 'float32' });

/** For `assert.throws` and `assert.rejects`: a KerasmError whose message has every pattern. */
export const refusal =
  (code, ...patterns) =>
  (error) => {
    assert.equal(error.name, 'KerasmError', error.stack);
    assert.equal(error.code, code, error.message);
    for (const pattern of patterns) assert.match(error.message, pattern);
    return true;
  };

/** The model's handle on the core, for the checks that have no public call. */
export const ownerOf = (model) =>
  _internal.find((item) => item instanceof WeakMap && item.has(model)).get(model).owner;
export const liveBytes = (model) => ownerOf(model).engine.exports.km_live_bytes();

/** A seeded source of numbers in [0, 1). */
export function randomFrom(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((mixed ^ (mixed >>> 15)) >>> 0) / 2 ** 32;
  };
  next.below = (count) => Math.floor(next() * count);
  next.pick = (list) => list[next.below(list.length)];
  next.some = (list, share) => list.filter(() => next() < share);
  next.tensor = (shape) =>
    floats(
      shape,
      Array.from({ length: shape.reduce((a, b) => a * b, 1) }, () => 2 * next() - 1),
    );
  return next;
}

/** The lines of the model's plan for these input shapes. */
export function planOf(model, ...shapes) {
  const owner = ownerOf(model);
  return owner.engine.takeText(owner.call('km_model_print_plan', shapes)).trimEnd().split('\n');
}
