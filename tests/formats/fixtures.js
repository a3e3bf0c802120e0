// The models of tests/fixtures/files, and ways to make other files from them.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { KerasmError, loadModel } from 'kerasm';
import { assertClose, readCase } from '../support/cases.js';

export const FILES = fileURLToPath(new URL('../fixtures/files', import.meta.url));
export const pathOf = (name) => join(FILES, name);
export const bytesOf = (name) => readFileSync(pathOf(name));
export const jsonOf = (name) => JSON.parse(bytesOf(name));
export const caseOf = (folder) => readCase(`../files/${folder}`);

/** Checks that a load gives Keras's outputs for one of the folders, and disposes of the model. */
export async function assertLoads(source, options, folder = 'small.k3', tolerance = 1e-4) {
  const model = await loadModel(source, options);
  for (const { inputs, outputs } of caseOf(folder).runs) {
    assertClose(model.predict(inputs), outputs, tolerance);
  }
  model.dispose();
}

export function assertRefused(loading, code, message) {
  return assert.rejects(loading, (error) => {
    assert(error instanceof KerasmError, `not a KerasmError: ${error.stack}`);
    assert.match(error.message, message);
    assert.equal(error.code, code, error.message);
    return true;
  });
}

/** A folder with these files, removed after the test `t`. */
export function folderWith(t, files) {
  const folder = mkdtempSync(join(tmpdir(), 'kerasm-'));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export const asFiles = (files) =>
  Object.entries(files).map(([name, content]) => new File([content], name));

function toHalf(value) {
  const exponent = Math.max(Math.floor(Math.log2(Math.abs(value))), -14);
  const steps = Math.round(Math.abs(value) * 2 ** (10 - exponent));
  return (value < 0 ? 0x8000 : 0) + (exponent + 14) * 1024 + steps;
}

function compress(data, dtype) {
  if (!dtype) return { stored: data };
  if (dtype === 'float16')
    return { stored: Uint16Array.from(data, toHalf), quantization: { dtype } };
  const [type, steps] = dtype === 'uint8' ? [Uint8Array, 255] : [Uint16Array, 65535];
  const min = Math.min(...data);
  const scale = (Math.max(...data) - min) / steps || 1;
  const stored = type.from(data, (value) => Math.round((value - min) / scale));
  return { stored, quantization: { dtype, min, scale } };
}

/** small.k2 as TensorFlow.js keeps it, by file name. Shards end inside weights, and inside floats. */
export async function layersModel({ dtype, shardBytes = 150, edit } = {}) {
  const model = await loadModel(pathOf('small.k2/model.h5'));
  const weights = model.getWeights().reverse();
  model.dispose();
  const parts = weights.map(({ data }) => compress(data, dtype));
  const bytes = Buffer.concat(
    parts.map(({ stored }) => Buffer.from(stored.buffer, stored.byteOffset, stored.byteLength)),
  );
  const shards = {};
  for (let at = 0; at < bytes.length; at += shardBytes) {
    shards[`shard${at / shardBytes + 1}`] = bytes.subarray(at, at + shardBytes);
  }
  const specs = weights.map(({ path, shape }, index) => ({
    name: path.replace(/:0$/, '').split('/').slice(-2).join('/'),
    shape,
    dtype: 'float32',
    quantization: parts[index].quantization,
  }));
  const json = {
    modelTopology: { keras_version: '2.13.1', model_config: jsonOf('small.k2/model.json') },
    weightsManifest: [{ paths: Object.keys(shards), weights: specs }],
  };
  edit?.(json.weightsManifest[0]);
  return { 'model.json': JSON.stringify(json), ...shards };
}

/** A Keras 2 Sequential's JSON, from [class name, config] pairs. */
export const sequential = (inputShape, layers) => ({
  class_name: 'Sequential',
  keras_version: '2.13.1',
  config: {
    name: 'made',
    layers: [
      ['InputLayer', { batch_input_shape: [null, ...inputShape], dtype: 'float32' }],
      ...layers,
    ].map(([class_name, config], at) => ({ class_name, config: { name: `l${at}`, ...config } })),
  },
});
