// Runs in the page. Each function does one thing that a user might, and reports what it saw.
import { imageToTensor } from '../../js/dist/image.js';
import { loadModel as loadOnCpu } from '../../js/dist/index.js';
import {
  agree,
  compareBackends,
  counting,
  failure,
  g,
  loadModel,
  loseDevice,
  random,
  replacing,
  seen,
  twins,
} from './page.js';
import { PRIMITIVES } from './primitives.js';

export function primitive(name) {
  const [shape, build, options] = PRIMITIVES[name];
  return compareBackends(shape, (x) => build(g, x), options);
}

/** `files` are the URLs of a file, or of a folder's files. */
export async function savedCase({ files, inputs, training }) {
  const asFile = async (url) =>
    Object.defineProperty(
      new File([await (await fetch(url)).blob()], url.split('/').at(-1)),
      'webkitRelativePath',
      { value: url.slice(1) },
    );
  const source = files.length > 1 ? await Promise.all(files.map(asFile)) : files[0];
  const model = await loadModel(source, { backend: 'webgpu' });
  const results = [];
  for (const x of inputs) results.push(await model.predict(x, { training }));
  await model.dispose();
  return results;
}

const mlp = (x) =>
  g.layer('Dense', { units: 4 })(g.layer('Dense', { units: 256, activation: 'relu' })(x));
const embedding = (x) => g.layer('Embedding', { inputDim: 9, outputDim: 4 })(x);

export async function repeating() {
  const before = seen.buffers.size;
  const { cpu, gpu } = await twins([1, 64], mlp);
  const predict = async (model, rows) => {
    const x = random.tensor(rows, 64);
    const { result, ...rest } = await counting(() => model.predict(x));
    if (model === gpu) agree(result, cpu.predict(x));
    return rest;
  };
  const first = await predict(gpu, 1);
  const again = await predict(gpu, 1);
  const otherBatch = await predict(gpu, 3);
  const part = await gpu.subModel({ outputs: gpu.layers[1].name });
  const ofPart = await predict(part, 1);
  const weights = cpu.getWeights().map(({ shape }) => random.tensor(...shape));
  cpu.setWeights(weights);
  await gpu.setWeights(weights);
  await predict(gpu, 1);
  await Promise.all([gpu.dispose(), part.dispose()]);
  return {
    first,
    again,
    otherBatch,
    ofPart,
    backends: [gpu.backend, part.backend],
    left: seen.buffers.size - before,
  };
}

export async function overlappingCalls() {
  const { cpu, gpu } = await twins([1, 64], mlp);
  const x = random.tensor(2, 64);
  const pairs = [1, 2, 3].map((value) => {
    x.data.fill(value);
    return [gpu.predict(x), cpu.predict(x)];
  });
  const disposal = gpu.dispose();
  for (const [got, want] of pairs) agree(await got, want);
  await disposal;
  return failure(gpu.predict(x));
}

export async function terminating() {
  const before = seen.buffers.size;
  const { gpu } = await twins([1, 64], mlp);
  const pending = failure(gpu.predict(random.tensor(1, 64)));
  await gpu.terminate();
  return { ...(await pending), left: seen.buffers.size - before };
}

export async function badInputs() {
  const { cpu, gpu } = await twins([1, 2], embedding);
  const errors = [];
  for (const x of [[[1, 9]], [[-1, 0]], [[1, 2, 3]], 'text']) {
    errors.push([await failure(gpu.predict(x)), await failure((async () => cpu.predict(x))())]);
    agree(await gpu.predict([[8, 0]]), cpu.predict([[8, 0]]));
  }
  await gpu.dispose();
  return errors;
}

export async function badIntegers() {
  const integers = (x) => g.op('cast', x, 'int32');
  const builds = [
    (x) => g.op('slice', x, g.op('take', integers(x), 0, 0), [1, 2]),
    (x) => g.op('floor_divide', 7, integers(x)),
  ];
  const errors = [];
  for (const build of builds) {
    const { gpu } = await twins([1, 2], build);
    errors.push(await failure(gpu.predict([[0, 3]])));
    await gpu.dispose();
  }
  return errors;
}

export async function predictWith(json, weights, x) {
  const model = await loadModel(json, { backend: 'webgpu', weights });
  const found = await counting(() => model.predict(x));
  await model.dispose();
  return found;
}

/** Each row grows to `side` squared numbers on the way. */
export const batch = (rows, side) =>
  compareBackends([rows, 1, 1, 1], (x) =>
    g.layer('MaxPooling2D', { poolSize: 1, strides: side })(
      g.layer('UpSampling2D', { size: side })(x),
    ),
  );

export const hostStepBetween = () =>
  compareBackends([2, 9], (x) => mlp(g.op('cast', g.op('argsort', g.op('abs', x)), 'float32')));

export async function states() {
  const inputs = g.input({ shape: [2, 3], batchSize: 1 });
  const lstm = (x) => g.layer('LSTM', { units: 4, stateful: true, returnSequences: true })(x);
  const cpu = g.model({ inputs, outputs: lstm(lstm(inputs)) });
  const gpu = await loadModel(cpu.toJSON(), { backend: 'webgpu', weights: cpu.getWeights() });
  let counts;
  for (let turn = 0; turn < 4; turn++) {
    if (turn === 2) await Promise.all([cpu.resetStates(), gpu.resetStates()]);
    const x = random.tensor(1, 2, 3);
    ({ counts } = await counting(async () => agree(await gpu.predict(x), cpu.predict(x))));
  }
  agree(await gpu.getStates(), cpu.getStates());
  await gpu.dispose();
  return counts;
}

export async function ownCode(config, python) {
  const customObjects = { Scale: { call: ({ data }) => data.map((v) => 3 * v) } };
  const results = [];
  for (const options of [{ python }, { customObjects }]) {
    const model = await loadModel(config, { backend: 'webgpu', ...options });
    results.push([...(await model.predict([[1, 2]])).data]);
    await model.dispose();
  }
  return results;
}

/** The bytes that go to the device for a table and a kernel of 65,536 numbers each. */
export async function compressed(precision) {
  const { cpu, gpu } = await twins([1, 3], (x) =>
    g.layer('Dense', { units: 256 })(g.layer('Embedding', { inputDim: 256, outputDim: 256 })(x)),
  );
  const file = await cpu.save({ precision });
  const [saved, expected] = [await loadModel(file, { backend: 'webgpu' }), await loadOnCpu(file)];
  const { result, uploaded } = await counting(() => saved.predict([[0, 77, 255]]));
  agree(result, expected.predict([[0, 77, 255]]), { tolerance: 1e-4 });
  await Promise.all([gpu.dispose(), saved.dispose()]);
  return uploaded;
}

export async function frames(options) {
  const { cpu, gpu } = await twins([1, 12, 10, 3], (x) => g.op('add', x, 1));
  const canvas = new OffscreenCanvas(31, 22);
  const picture = new ImageData(31, 22);
  const found = [];
  for (const asVideo of [false, false, true]) {
    picture.data.set(picture.data.map((_, at) => (at % 4 === 3 ? 255 : random.between(0, 255))));
    canvas.getContext('2d').putImageData(picture, 0, 0);
    const source = asVideo ? canvas : await createImageBitmap(canvas);
    const { result, ...rest } = await counting(() => gpu.predictImage(source, options));
    agree(result, cpu.predict(await imageToTensor(picture, { width: 10, height: 12, ...options })));
    found.push(rest);
  }
  await gpu.dispose();
  return found;
}

export async function withoutAdapter() {
  return replacing(GPU.prototype, 'requestAdapter', { value: async () => null }, async () => {
    await loseDevice();
    const { gpu } = await twins([1, 64], mlp, { backend: 'auto' });
    return { backend: gpu.backend, error: await failure(twins([1, 64], mlp)) };
  });
}

export async function automatic(backend) {
  const { result, counts } = await counting(async () => {
    const { cpu, gpu } = await twins([1, 64], mlp, { backend });
    const x = random.tensor(1, 64);
    agree(await gpu.predict(x), cpu.predict(x));
    await gpu.dispose();
    return gpu.backend;
  });
  return { backend: result, counts };
}

/**
 * Runs `work` with an adapter that passes for hardware, and a clock by which the device takes
 * `gpuTime` and anything else takes 10.
 */
function withHardware(gpuTime, work) {
  let now = 0;
  const { submit } = GPUQueue.prototype;
  const timedSubmit = function (buffers) {
    now += gpuTime - 10;
    submit.call(this, buffers);
  };
  return replacing(
    GPUAdapter.prototype,
    'info',
    { get: () => ({ isFallbackAdapter: false }) },
    () =>
      replacing(Performance.prototype, 'now', { value: () => (now += 10) }, () =>
        replacing(GPUQueue.prototype, 'submit', { value: timedSubmit }, work),
      ),
  );
}

export const contest = (gpuTime) =>
  withHardware(gpuTime, async () => {
    const { cpu, gpu } = await twins([1, 64], mlp, { backend: 'auto' });
    const { backend } = gpu;
    const x = random.tensor(1, 64);
    const { result, counts } = await counting(() => gpu.predict(x));
    agree(result, cpu.predict(x));
    await gpu.dispose();
    return { backend, submissions: counts.submit ?? 0 };
  });

/** The back end after each call, all of which must advance the state once. */
export const statefulContest = () =>
  withHardware(1, async () => {
    const inputs = g.input({ shape: [2, 3], batchSize: 1 });
    const cpu = g.model({ inputs, outputs: g.layer('LSTM', { units: 4, stateful: true })(inputs) });
    const gpu = await loadModel(cpu.toJSON(), { weights: cpu.getWeights() });
    const backends = [];
    for (let turn = 0; turn < 5; turn++) {
      const x = random.tensor(1, 2, 3);
      agree(await gpu.predict(x), cpu.predict(x));
      backends.push(gpu.backend);
    }
    await gpu.dispose();
    return backends;
  });

const MISHAPS = {
  lost(work) {
    const { submit } = GPUQueue.prototype;
    const losing = function (buffers) {
      submit.call(this, buffers);
      seen.device.destroy();
    };
    return replacing(GPUQueue.prototype, 'submit', { value: losing }, work);
  },
  /** As a device reports it: the buffer is invalid, and the error goes to its scope. */
  exhausted(work) {
    const { createBuffer, popErrorScope } = GPUDevice.prototype;
    let error;
    const failing = function (descriptor) {
      error = new GPUOutOfMemoryError('no room');
      return createBuffer.call(this, { ...descriptor, usage: 0 });
    };
    const reporting = function () {
      const own = error;
      error = undefined;
      return popErrorScope.call(this).then((found) => own ?? found);
    };
    return replacing(GPUDevice.prototype, 'createBuffer', { value: failing }, () =>
      replacing(GPUDevice.prototype, 'popErrorScope', { value: reporting }, work),
    );
  },
};

/** How a prediction at a new batch size fares. The one after it must be right. */
export const mishap = (kind, backend) =>
  withHardware(1, async () => {
    const { cpu, gpu } = await twins([1, 64], mlp, { backend });
    const check = async (x) => agree(await gpu.predict(x), cpu.predict(x));
    await check(random.tensor(1, 64));
    const before = gpu.backend;
    const error = await MISHAPS[kind](() => failure(check(random.tensor(2, 64))));
    await check(random.tensor(2, 64));
    await gpu.dispose();
    return { before, code: error.code ?? error, after: gpu.backend };
  });

/** On a device whose bindings hold 4 KB. */
export async function withSmallBindings(shape, units) {
  const limit = { get: () => 4096 };
  await loseDevice();
  return replacing(GPUSupportedLimits.prototype, 'maxStorageBufferBindingSize', limit, () =>
    compareBackends(shape, (x) => g.op('flip', g.layer('Dense', { units, useBias: false })(x), -1)),
  ).finally(loseDevice);
}
