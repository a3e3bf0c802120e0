// float16 and int8. tests/cases.test.js runs the kept file of each version of the int8 format.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import h5wasm from 'h5wasm/node';
import { loadModel } from 'kerasm';
import { randomFrom, refusal, values } from '../graph/support.js';
import { readCase } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { DIGITS_MODEL, pixelsOf, samples } from '../support/digits.js';
import { zip } from '../support/zip.js';
import { membersOf } from './support.js';

const KEPT = readFileSync(readCase('saving/int8_v1.k3').paths[0]);
const scratch = mkdtempSync(join(tmpdir(), 'kerasm-saving-'));
after(() => rmSync(scratch, { recursive: true }));
await h5wasm.ready;

/** Lends `use` the weights as the HDF5 library sees them, and gives the archive as it left them. */
function withWeights(file, use) {
  const members = membersOf(file);
  const path = join(scratch, 'weights.h5');
  writeFileSync(path, members['model.weights.h5']);
  const root = new h5wasm.File(path, 'a');
  try {
    use(root);
  } finally {
    root.close();
  }
  return zip({ ...members, 'model.weights.h5': readFileSync(path) });
}

/** The kernel of a Dense layer with 16 units, after it is saved and loaded. */
async function savedKernel(kernel, precision) {
  const through = [['Dense', { units: 16, use_bias: false }]];
  const config = modelConfig({ shape: [kernel.length / 16], through });
  const file = await (await loadModel(config, { weights: [kernel] })).save({ precision });
  return (await loadModel(file)).getWeights()[0].data;
}

const padded = (start) => Float32Array.from({ length: 1024 }, (_, at) => start[at] ?? 0);

test('float16 rounds to the nearest, and ties to the even one', async () => {
  const pairs = [
    [1 + 2 ** -11, 1],
    [1 + 3 * 2 ** -11, 1 + 2 ** -9],
    [-1 - 2 ** -11 - 2 ** -20, -1 - 2 ** -10],
    [2 - 2 ** -12, 2],
    [65504, 65504],
    [2 ** -14 - 2 ** -26, 2 ** -14],
    [3 * 2 ** -25, 2 ** -23],
    [2 ** -26, 0],
    [-0, -0],
  ];
  const [given, wanted] = [0, 1].map((side) => padded(pairs.map((pair) => pair[side])));
  assert.deepEqual(await savedKernel(given, 'float16'), wanted);
});

test('a weight that the precision cannot hold stays as it is', async () => {
  for (const [precision, start] of [
    ['float16', [0.1, 1e5]],
    ['float16', [1e-6, 3e-7]],
    ['float16', [0.1, Number.NaN, 0.3]],
    ['int8', [0.1, Number.NaN, 0.3]],
    ['int8', [0.1, Number.POSITIVE_INFINITY]],
  ]) {
    assert.deepEqual(await savedKernel(padded(start), precision), padded(start), `${start}`);
  }
});

test('int8 is within half a step of each channel, however their sizes differ', async () => {
  const random = randomFrom(1);
  const sizeOf = (at) => (at % 16 === 3 ? 0 : 10 ** ((at % 16) - 8));
  const kernel = Float32Array.from({ length: 1024 }, (_, at) => (2 * random() - 1) * sizeOf(at));
  const saved = await savedKernel(kernel, 'int8');
  assert.notDeepEqual(saved, kernel);
  kernel.forEach((value, at) => {
    assert(Math.abs(saved[at] - value) <= (0.5001 * sizeOf(at)) / 127, `${at}: ${saved[at]}`);
  });
});

test('each kind of layer has a scale for each of its channels', async () => {
  const file = await (await loadModel(KEPT)).save({ precision: 'int8' });
  withWeights(file, (root) => {
    const scales = root.paths().filter((path) => path.endsWith('/kerasm_scales'));
    const shapes = scales.map((path) => [path.slice(7, -14), root.get(path).shape]);
    assert.deepEqual(Object.fromEntries(shapes), {
      'conv2d/vars/0': [8],
      'conv2d_transpose/vars/0': [2, 1],
      'dense/vars/0': [9],
      'depthwise_conv2d/vars/0': [8, 4],
      'embedding/vars/0': [64, 1],
      'lstm/cell/vars/0': [64],
      'lstm/cell/vars/1': [64],
      'multi_head_attention/key_dense/vars/0': [2, 24],
      'multi_head_attention/output_dense/vars/0': [16],
      'multi_head_attention/query_dense/vars/0': [2, 24],
      'multi_head_attention/value_dense/vars/0': [2, 24],
    });
    assert.equal(root.get('layers/dense/vars/0/int8_v1').dtype, '<b');
    assert.equal(root.get('layers/dense_1/vars/0').dtype, '<e', 'too small to gain by int8');
  });
});

test('a trained model shrinks, and keeps its answers', async () => {
  const model = await loadModel(DIGITS_MODEL);
  const x = Float32Array.from(samples.flatMap((_, at) => pixelsOf(at)));
  const before = values(model.predict(x));
  const whole = (await model.save()).length;
  for (const [precision, bytesSaved, allowed] of [
    ['float16', 2, 1e-3],
    ['int8', 3, 2e-2],
  ]) {
    const file = await model.save({ precision });
    assert(whole - file.length > 0.85 * bytesSaved * model.countParams(), `${file.length} bytes`);
    const scores = values((await loadModel(file)).predict(x));
    const moved = Math.max(...scores.map((score, at) => Math.abs(score - before[at])));
    assert(moved > 0 && moved < allowed, `${precision} moved a score by ${moved}`);
  }
});

test('a later version of the format is refused', async () => {
  const members = membersOf(KEPT);
  const text = members['model.weights.h5'].toString('latin1').replaceAll('int8_v1', 'int8_v2');
  const later = zip({ ...members, 'model.weights.h5': Buffer.from(text, 'latin1') });
  await assert.rejects(loadModel(later), refusal('unsupported', /later kerasm/));
});

test('scales that do not fit their values are refused', async () => {
  for (const [Values, shape] of [
    [Int8Array, [3]],
    [Int8Array, [4, 0]],
    [Int8Array, [1, 4, 2]],
    [Int16Array, [2]],
    [Uint8Array, [2]],
  ]) {
    const file = withWeights(KEPT, (root) => {
      const group = root.create_group('odd');
      const data = new Float32Array(shape.reduce((product, size) => product * size));
      group.create_dataset({ name: 'int8_v1', data: new Values(8), shape: [4, 2] });
      group.create_dataset({ name: 'kerasm_scales', data, shape });
    });
    await assert.rejects(loadModel(file), refusal('bad-file', /scales of "odd" do not fit/));
  }
});
