// Runs in the page: watches the device, and holds its results against the CPU's.
import { watch } from '../../bench/gpu-watch.js';
import { createBuilder } from '../../js/dist/graph.js';
import { loadModel } from '../../js/dist/webgpu.js';
import { randomSource } from '../kernels/trials.js';

export { loadModel };
export const random = randomSource(17);
export const g = await createBuilder();

/** The calls since `counting` began, by method, as lists of their arguments. */
let calls = {};
export const seen = { device: undefined, buffers: new Set() };

function record(type, method, after) {
  watch(type, method, (self, result, args) => {
    calls[method] ??= [];
    calls[method].push(args);
    after?.(self, result);
  });
}
record(GPUDevice, 'createBuffer', (device, buffer) => {
  seen.device = device;
  seen.buffers.add(buffer);
});
record(GPUBuffer, 'destroy', (buffer) => seen.buffers.delete(buffer));
for (const name of ['createBindGroup', 'createComputePipelineAsync', 'createTexture'])
  record(GPUDevice, name);
for (const name of ['submit', 'writeBuffer', 'copyExternalImageToTexture']) record(GPUQueue, name);
record(GPUBuffer, 'mapAsync');
record(GPUComputePassEncoder, 'dispatchWorkgroups');

/** Its `result`, the `counts` of the calls that `work` made, and the bytes that those took. */
export async function counting(work) {
  calls = {};
  const result = await work();
  const counts = Object.fromEntries(Object.entries(calls).map(([name, all]) => [name, all.length]));
  const uploaded = (calls.writeBuffer ?? []).reduce((sum, args) => sum + args[2].byteLength, 0);
  const largestBuffer = Math.max(0, ...(calls.createBuffer ?? []).map(([{ size }]) => size));
  return { result, counts, uploaded, largestBuffer };
}

/** Runs `work` while a member of `object` has another descriptor. */
export async function replacing(object, name, descriptor, work) {
  const original = Object.getOwnPropertyDescriptor(object, name);
  Object.defineProperty(object, name, { configurable: true, ...descriptor });
  try {
    return await work();
  } finally {
    Object.defineProperty(object, name, original);
  }
}

export async function loseDevice() {
  seen.device.destroy();
  await seen.device.lost;
}

export const failure = (promise) =>
  promise.then(
    () => 'no error',
    ({ name, code, message }) => ({ name, code, message }),
  );

/** Throws unless each number is within `tolerance` of the largest or, if `isEach`, of its own size. */
export function agree(got, want, { tolerance = 2e-5, isEach = false } = {}, where = 'output') {
  if (!want.dtype) {
    for (const key of Object.keys(want))
      agree(got[key], want[key], { tolerance, isEach }, `${where}.${key}`);
    return;
  }
  if (`${got.dtype} ${got.shape}` !== `${want.dtype} ${want.shape}`) {
    throw new Error(`${where}: ${got.dtype} [${got.shape}], not ${want.dtype} [${want.shape}]`);
  }
  const isFloat = want.dtype === 'float32';
  const largest =
    isFloat &&
    want.data.reduce((most, v) => (Number.isFinite(v) ? Math.max(most, Math.abs(v)) : most), 0);
  want.data.forEach((value, at) => {
    const found = got.data[at];
    if (found === value || Object.is(found, value)) return;
    const allowed = isFloat && tolerance * (isEach ? Math.abs(value) + 0.05 : largest);
    if (Number.isFinite(value) && Math.abs(found - value) <= allowed) return;
    throw new Error(`${where}[${at}]: ${found}, not ${value}`);
  });
}

/** A model of one input with random weights, on the CPU and through kerasm/webgpu. */
export async function twins(shape, build, options) {
  const inputs = g.input({ shape: shape.slice(1) });
  const cpu = g.model({ inputs, outputs: build(inputs) });
  const weights = cpu.getWeights().map(({ shape }) => {
    const { data } = random.tensor(...shape);
    const fanIn = data.length / shape.at(-1);
    return {
      shape,
      data: data.map((value) => (shape.length > 1 ? value / Math.sqrt(fanIn) : 1 + value / 2)),
    };
  });
  cpu.setWeights(weights);
  return { cpu, gpu: await loadModel(cpu.toJSON(), { backend: 'webgpu', weights, ...options }) };
}

/** Compares the two, and gives what `counting` found of the device's prediction. */
export async function compareBackends(shape, build, { data, ...limits } = {}) {
  const { cpu, gpu } = await twins(shape, build);
  try {
    const x = data ? { data: Float32Array.from(data), shape } : random.tensor(...shape);
    const { result, counts, largestBuffer } = await counting(() => gpu.predict(x));
    agree(result, cpu.predict(x), limits);
    return { ...counts, largestBuffer };
  } finally {
    cpu.dispose();
    await gpu.dispose();
  }
}
