// Seeded random layers against plain loops. It runs in Node and in a page, so it imports no library.
import { convolve, FUNCTIONS, pool } from './references.js';

export function randomSource(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const between = (low, high) => low + Math.floor(next() * (high - low + 1));
  const tensor = (...shape) => ({
    data: Float32Array.from({ length: shape.reduce((a, b) => a * b) }, () => 2 * next() - 1),
    shape,
  });
  return { between, tensor, pick: (...choices) => choices[between(0, choices.length - 1)] };
}

/** Rounding errors follow the size of the `sums`, which an activation may hide. */
export function compare(got, want, what, sums = want.data) {
  if (String(got.shape) !== String(want.shape)) throw new Error(`${what}: shape ${got.shape}`);
  const largest = sums.reduce(
    (most, v) => (Number.isFinite(v) ? Math.max(most, Math.abs(v)) : most),
    1,
  );
  want.data.forEach((value, at) => {
    const agrees =
      Object.is(got.data[at], value) || Math.abs(got.data[at] - value) <= 1e-5 * largest;
    if (!agrees) throw new Error(`${what}: ${got.data[at]} at ${at}, not ${value}`);
  });
}

function predict(g, x, build) {
  const inputs = g.input({ shape: x.shape.slice(1) });
  const model = g.model({ inputs, outputs: build(inputs) });
  const result = model.predict(x);
  model.dispose();
  return result;
}

function randomWindow({ between, pick }) {
  const dilates = between(0, 4) === 0;
  const stride = dilates ? 1 : pick(1, 1, 2, 3);
  const size = [between(1, 4), pick(1, 2, 3, 3, 5, 7)];
  const dilation = dilates ? [between(1, 2), between(2, 3)] : [1, 1];
  const extent = size.map((taps, axis) => (taps - 1) * dilation[axis] + between(1, axis ? 30 : 9));
  return { size, strides: [stride, stride], dilation, padding: pick('same', 'valid'), extent };
}

/** Winograd's convolution never reads a model's input, so this stands between them. */
function unchanged(g, input, channels) {
  const ones = { data: new Float32Array(channels).fill(1), shape: [1, 1, channels, 1] };
  return g.layer('DepthwiseConv2D', { kernelSize: 1, useBias: false, weights: [ones] })(input);
}

function checkConvolution(g, random, { window, x, filters, groups = 1, addsInput, isHidden }) {
  const channels = x.shape[3];
  const isDepthwise = groups > 1 && groups === channels;
  const kernel = random.tensor(
    ...window.size,
    ...(isDepthwise ? [channels, filters / channels] : [channels / groups, filters]),
  );
  const bias = random.tensor(filters);
  const activation = random.pick('relu', 'silu', 'softsign');
  const layer = g.layer(isDepthwise ? 'DepthwiseConv2D' : 'Conv2D', {
    ...(isDepthwise ? { depthMultiplier: filters / channels } : { filters, groups }),
    kernelSize: window.size,
    strides: window.strides,
    dilationRate: window.dilation,
    padding: window.padding,
    weights: [kernel, bias],
  });
  const got = predict(g, x, (input) => {
    const y = layer(isHidden ? unchanged(g, input, channels) : input);
    return g.layer('Activation', { activation })(addsInput ? g.layer('Add')([y, input]) : y);
  });
  const want = convolve(x, kernel.data, bias.data, window, groups);
  const sums = want.data;
  want.data = sums.map((value, at) => FUNCTIONS[activation](value + (addsInput ? x.data[at] : 0)));
  compare(got, want, JSON.stringify({ window, shape: x.shape, filters, groups, activation }), sums);
}

function winogradCase({ between, pick, tensor }) {
  const window = {
    size: [3, 3],
    strides: [1, 1],
    dilation: [1, 1],
    padding: pick('same', 'valid'),
  };
  const x = tensor(between(1, 2), between(3, 14), between(3, 19), between(16, 27));
  const addsInput = window.padding === 'same' && pick(true, false);
  return {
    window,
    x,
    filters: addsInput ? x.shape[3] : between(16, 35),
    addsInput,
    isHidden: true,
  };
}

const TRIALS = {
  dense(g, random) {
    const window = { size: [1, 1], strides: [1, 1], dilation: [1, 1], padding: 'valid' };
    const x = random.tensor(
      1,
      1,
      random.pick(1, random.between(2, 19), 130),
      random.pick(random.between(1, 9), 700, 1100),
    );
    checkConvolution(g, random, { window, x, filters: random.between(1, 140) });
  },
  convolution(g, random) {
    const window = randomWindow(random);
    const groups = random.pick(1, 1, 2, 3);
    const x = random.tensor(random.between(1, 2), ...window.extent, groups * random.between(1, 11));
    checkConvolution(g, random, { window, x, filters: groups * random.between(1, 17), groups });
  },
  'convolution with long sums'(g, random) {
    const window = { ...randomWindow(random), size: [3, 3], padding: 'same' };
    const x = random.tensor(1, 3, random.between(1, 12), random.pick(120, 200, 530));
    checkConvolution(g, random, { window, x, filters: random.pick(3, 70) });
  },
  winograd(g, random) {
    checkConvolution(g, random, winogradCase(random));
  },
  'NaN in a convolution'(g, random) {
    const trial = winogradCase(random);
    trial.x.data[random.between(0, trial.x.data.length - 1)] = Number.NaN;
    checkConvolution(g, random, trial);
  },
  depthwise(g, random) {
    const window = randomWindow(random);
    window.extent[1] += random.pick(0, 0, 0, 500);
    const groups = random.between(2, 13);
    const x = random.tensor(random.between(1, 2), ...window.extent, groups);
    checkConvolution(g, random, { window, x, filters: groups * random.pick(1, 1, 2), groups });
  },
  pooling(g, random) {
    const { size, strides, padding, extent } = randomWindow(random);
    const isMax = random.pick(true, false);
    const x = random.tensor(random.between(1, 2), ...extent, random.between(1, 37));
    const layer = g.layer(isMax ? 'MaxPooling2D' : 'AveragePooling2D', {
      poolSize: size,
      strides,
      padding,
    });
    compare(
      predict(g, x, layer),
      pool(x, { size, strides, padding }, isMax),
      `pool ${size} of ${x.shape}`,
    );
  },
  /** Each value on its own, as the small results of a large tensor would otherwise go unchecked. */
  functions(g, random) {
    const x = random.tensor(1, random.between(1, 40));
    x.data = x.data.map((value) => value * random.pick(1e-6, 0.01, 1, 10, 80));
    for (const [activation, reference] of Object.entries(FUNCTIONS)) {
      predict(g, x, g.layer('Activation', { activation })).data.forEach((found, at) => {
        const value = reference(x.data[at]);
        const allowed =
          2e-5 * Math.abs(value) + (activation === 'gelu' ? 3e-7 * Math.abs(x.data[at]) : 0);
        if (!(Math.abs(found - value) <= allowed))
          throw new Error(`${activation}(${x.data[at]}) is ${found}, not ${value}`);
      });
    }
  },
};

/** Throws at the first difference; otherwise gives how many trials agreed. */
export async function runTrials(createBuilder, { seed, count, threads }) {
  const random = randomSource(seed);
  const builder = await createBuilder({ threads });
  let passed = 0;
  for (const trial of Object.values(TRIALS)) {
    for (let turn = 0; turn < count; turn++, passed++) trial(builder, random);
  }
  builder.dispose();
  return passed / Object.keys(TRIALS).length;
}
