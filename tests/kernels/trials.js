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

function checkConvolution(g, random, trial) {
  const { window, x, filters, groups = 1, addsInput, isHidden, oddWeight } = trial;
  const channels = x.shape[3];
  const isDepthwise = groups > 1 && groups === channels;
  const kernel = random.tensor(
    ...window.size,
    ...(isDepthwise ? [channels, filters / channels] : [channels / groups, filters]),
  );
  if (oddWeight) kernel.data[random.between(0, kernel.data.length - 1)] = oddWeight;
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

const POINT = { size: [1, 1], strides: [1, 1], dilation: [1, 1], padding: 'valid' };

/** A convolution, and the same as a function of values. Its results are about as large as its input. */
function stage(g, random, window, channels, filters) {
  const isDepthwise = !filters;
  const kernel = random.tensor(...window.size, channels, filters ?? 1);
  const terms = window.size[0] * window.size[1] * (isDepthwise ? 1 : channels);
  kernel.data = kernel.data.map((value) => value / Math.sqrt(terms));
  const bias = random.tensor(filters ?? channels);
  const layer = g.layer(isDepthwise ? 'DepthwiseConv2D' : 'Conv2D', {
    ...(filters && { filters }),
    kernelSize: window.size,
    strides: window.strides,
    padding: window.padding,
    weights: [kernel, bias],
  });
  return {
    layer,
    plain: (x) => convolve(x, kernel.data, bias.data, window, isDepthwise ? channels : 1),
  };
}

const SQUARE = { ...POINT, size: [3, 3], padding: 'same' };

/** A map of the given sides, whose pixel at each row and column is made by `pixelAt`. */
function mapOf([batch, height, width], pixelAt) {
  const pixels = Array.from({ length: batch * height * width }, (_, at) =>
    pixelAt(Math.floor(at / width / height), Math.floor(at / width) % height, at % width),
  );
  return {
    data: Float32Array.from(pixels.flat()),
    shape: [batch, height, width, pixels[0].length],
  };
}

function pixelOf({ data, shape: [, height, width, channels] }, image, row, column) {
  const at = ((image * height + row) * width + column) * channels;
  return [...data.subarray(at, at + channels)];
}

const sumOf = (a, b) => ({ ...a, data: a.data.map((value, at) => value + b.data[at]) });

function expectKernels(model, x, wanted, what) {
  const found = model.profile(x).map(({ kernel }) => kernel);
  if (String(found) !== String(wanted)) throw new Error(`${what} ran as ${found}`);
}

/** These are too large to repeat often. */
const LARGE_TRIALS = {
  'mostly zeros'(g, random) {
    const { between, pick, tensor } = random;
    for (const oddWeight of [0, 0, 0, Number.NaN]) {
      const window = pick(POINT, POINT, { ...POINT, strides: [2, 2] }, { ...SQUARE, size: [3, 2] });
      const channels = window.size[0] > 1 ? pick(64, 180) : pick(128, 132, 1100);
      const x = tensor(between(1, 2), between(7, 9), pick(9, 17), channels);
      x.data = x.data.map((value) => (value > 0.6 ? value : 0));
      x.data[between(0, x.data.length - 1)] = pick(-0, Number.NaN);
      const addsInput = window === POINT && channels === 128;
      checkConvolution(g, random, {
        window,
        x,
        filters: addsInput ? 128 : pick(96, 128),
        addsInput,
        oddWeight,
      });
    }
  },
  'pixels that a stride skips'(g, random) {
    const { between, pick, tensor } = random;
    for (const other of ['none', 'the product', 'the convolution']) {
      const x = tensor(between(1, 2), between(3, 12), between(3, 12), 9);
      const first = stage(g, random, pick(SQUARE, POINT, { ...SQUARE, size: [2, 5] }), 9, 10);
      const second = stage(g, random, POINT, 10, 9);
      const last = [5, 8].map((filters) =>
        stage(g, random, { ...POINT, strides: [2, 2] }, 9, filters),
      );
      const inputs = g.input({ shape: x.shape.slice(1) });
      const inner = first.layer(inputs);
      const sum = g.layer('Add')([second.layer(inner), inputs]);
      const extra = { none: [], 'the product': [sum], 'the convolution': [inner] }[other];
      const model = g.model({
        inputs,
        outputs: [...last.map(({ layer }) => layer(sum)), ...extra],
      });
      const plainInner = first.plain(x);
      const plainSum = sumOf(second.plain(plainInner), x);
      const wanted = [
        ...last.map(({ plain }) => plain(plainSum)),
        other === 'the product' ? plainSum : plainInner,
      ];
      const what = `${x.shape} with ${other} as an output`;
      model.predict(x).forEach((got, at) => {
        compare(got, wanted[at], what);
      });
      const slices = model.profile(x).some(({ kernel }) => kernel === 'slice');
      if (slices !== (other !== 'the product')) throw new Error(`${what} was planned wrongly`);
      model.dispose();
    }
  },
  'convolution of upsampled and joined maps'(g, random) {
    const { between, pick, tensor } = random;
    for (const scales of [[2, 1], [1, 2], [2, 2], [1, 1], [2]]) {
      const sides = [between(1, 2), 2 * between(2, 5), 2 * pick(between(2, 9), 37)];
      const depths = [pick(8, 16), between(1, 11)];
      const x = scales.map((scale, at) =>
        tensor(sides[0], sides[1] / scale, sides[2] / scale, depths[at]),
      );
      x.at(-1).data[between(0, 3)] = pick(0, 0, Number.NaN);
      const joined = mapOf(sides, (image, row, column) =>
        scales.flatMap((scale, at) =>
          pixelOf(x[at], image, Math.floor(row / scale), Math.floor(column / scale)),
        ),
      );
      const window = { ...SQUARE, padding: pick('same', 'valid') };
      const { layer, plain } = stage(g, random, window, joined.shape[3], between(8, 19));
      const inputs = x.map(({ shape }) => g.input({ shape: shape.slice(1) }));
      const parts = inputs.map((input, at) =>
        g.layer('UpSampling2D', { size: scales[at] })(unchanged(g, input, depths[at])),
      );
      const model = g.model({
        inputs,
        outputs: layer(parts[1] ? g.layer('Concatenate')(parts) : parts[0]),
      });
      const what = `${joined.shape} from scales ${scales}`;
      compare(model.predict(x), plain(joined), what);
      expectKernels(model, x, [...scales.map(() => 'depthwise'), 'convolution'], what);
      model.dispose();
    }
  },
  'expand, depthwise and project by bands'(g, random) {
    const { between, pick, tensor } = random;
    const stride = pick(1, 1, 2);
    const window = {
      ...POINT,
      size: [pick(2, 3, 5), pick(3, 4, 5)],
      strides: [stride, stride],
      padding: pick('same', 'same', 'valid'),
    };
    const [expands, projects] = pick(
      [true, true],
      [true, true],
      [true, false],
      [false, stride === 1],
    );
    const channels = pick(24, 27);
    const x = tensor(between(1, 2), between(21, 24), between(225, 250), expands ? 3 : channels);
    const adds = projects && stride === 1 && window.padding === 'same';
    const stages = [
      expands && stage(g, random, POINT, 3, channels),
      stage(g, random, window, channels),
      projects && stage(g, random, POINT, channels, x.shape[3]),
    ].filter(Boolean);
    const inputs = g.input({ shape: x.shape.slice(1) });
    const last = stages.reduce((y, { layer }) => layer(y), inputs);
    const model = g.model({ inputs, outputs: adds ? g.layer('Add')([last, inputs]) : last });
    const want = stages.reduce((y, { plain }) => plain(y), x);
    compare(
      model.predict(x),
      adds ? sumOf(want, x) : want,
      JSON.stringify({ window, shape: x.shape, expands, projects }),
    );
    const { kernel } = stages.length > 1 ? model.profile(x)[0] : { kernel: 'bands' };
    if (kernel !== 'bands')
      throw new Error(`${JSON.stringify(window)} of ${x.shape} ran as ${kernel}`);
    model.dispose();
  },
  'squeeze and excite'(g, random) {
    const x = random.tensor(random.between(1, 3), random.between(4, 9), 8, random.between(2, 20));
    const [batch, , , channels] = x.shape;
    const { layer, plain } = stage(g, random, POINT, channels, random.between(1, 8));
    const got = predict(g, x, (input) => {
      const scale = g.layer('GlobalMaxPooling2D', { keepdims: true })(input);
      return layer(g.layer('Multiply')(random.pick([input, scale], [scale, input])));
    });
    const scaleOf = (at) => Math.floor((at * batch) / x.data.length) * channels + (at % channels);
    const scales = Array(batch * channels).fill(-1);
    x.data.forEach((value, at) => {
      scales[scaleOf(at)] = Math.max(scales[scaleOf(at)], value);
    });
    compare(
      got,
      plain({ ...x, data: x.data.map((value, at) => value * scales[scaleOf(at)]) }),
      `scaling ${x.shape}`,
    );
  },
};

const TRIALS = {
  dense(g, random) {
    const x = random.tensor(
      1,
      1,
      random.pick(1, random.between(2, 19), 130),
      random.pick(random.between(1, 9), 700, 1100),
    );
    checkConvolution(g, random, { window: POINT, x, filters: random.between(1, 140) });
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
    const groups = random.pick(random.between(2, 13), 8, 24);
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
  for (const trial of Object.values(LARGE_TRIALS)) {
    for (let turn = 0; turn < count / 10; turn++) trial(builder, random);
  }
  builder.dispose();
  return passed / Object.keys(TRIALS).length;
}
