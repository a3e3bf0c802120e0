// Reads the cases that tests/fixtures/generate/kit.py writes, and compares results with Keras's.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CASES = fileURLToPath(new URL('../fixtures/cases', import.meta.url));

const ARRAYS = {
  float32: Float32Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  bool: Uint8Array,
};

const isTensor = (value) => Array.isArray(value?.shape) && typeof value.dtype === 'string';

export function decode(stored) {
  if (Array.isArray(stored)) return stored.map(decode);
  if (!isTensor(stored)) {
    return Object.fromEntries(Object.entries(stored).map(([key, item]) => [key, decode(item)]));
  }
  const { dtype, shape, values, base64 } = stored;
  const data = values ?? new ARRAYS[dtype](Uint8Array.from(Buffer.from(base64, 'base64')).buffer);
  return { data, shape, dtype };
}

/** The case "group/name.k3": its `paths`, and its `runs` of `{inputs, outputs}` as tensors. */
export function readCase(name) {
  const spec = JSON.parse(readFileSync(join(CASES, name, 'case.json'), 'utf8'));
  const paths = spec.files.map((file) => join(CASES, name, file.model));
  return { ...spec, paths, runs: decode(spec.runs) };
}

function assertTensor(got, want, tolerance, where) {
  const kind = (dtype) => dtype.replace(/^u?int\d+$/, 'integer');
  assert.deepEqual(got.shape, want.shape, `${where}: shape [${got.shape}], not [${want.shape}]`);
  assert.equal(kind(got.dtype), kind(want.dtype), `${where}: ${got.dtype}, not ${want.dtype}`);
  assert.equal(got.data.length, want.data.length, `${where}: length`);
  const isFloat = want.dtype === 'float32';
  const finite = isFloat ? want.data.filter(Number.isFinite) : [];
  const allowed = tolerance * finite.reduce((most, v) => Math.max(most, Math.abs(v)), 0) + 1e-7;
  want.data.forEach((value, at) => {
    const found = got.data[at];
    const agrees =
      String(found) === String(value) || (isFloat && Math.abs(found - value) <= allowed);
    if (!agrees) assert.fail(`${where}[${at}]: ${found}, not ${value}`);
  });
}

/** Same nesting, shapes and values; floats within `tolerance` of the tensor's largest value. */
export function assertClose(got, want, tolerance = 1e-4, where = 'output') {
  if (isTensor(want)) return assertTensor(got, want, tolerance, where);
  assert.deepEqual(Object.keys(got).sort(), Object.keys(want).sort(), `${where}: other keys`);
  for (const key of Object.keys(want)) {
    assertClose(got[key], want[key], tolerance, `${where}.${key}`);
  }
}
