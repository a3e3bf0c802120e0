// Plain loops in double precision, for the kernels to be compared with. Images are [n, h, w, c].

function span(size, window, stride, dilation, padding) {
  const reach = (window - 1) * dilation + 1;
  if (padding === 'valid') return { out: Math.floor((size - reach) / stride) + 1, before: 0 };
  const out = Math.ceil(size / stride);
  return { out, before: Math.max((out - 1) * stride + reach - size, 0) >> 1 };
}

/** Calls `combine(taps, filter)` for each output, with the `[pixel offset, tap]` pairs inside. */
function slide({ shape }, { size, strides, dilation = [1, 1], padding }, filters, combine) {
  const [batch, height, width, channels] = shape;
  const [down, across] = [0, 1].map((axis) =>
    span(shape[axis + 1], size[axis], strides[axis], dilation[axis], padding),
  );
  const data = [];
  for (let pixel = 0; pixel < batch * down.out * across.out; pixel++) {
    const row = Math.floor(pixel / across.out);
    const taps = [];
    for (let tap = 0; tap < size[0] * size[1]; tap++) {
      const y =
        (row % down.out) * strides[0] + Math.floor(tap / size[1]) * dilation[0] - down.before;
      const x = (pixel % across.out) * strides[1] + (tap % size[1]) * dilation[1] - across.before;
      const image = Math.floor(row / down.out);
      if (y >= 0 && y < height && x >= 0 && x < width)
        taps.push([((image * height + y) * width + x) * channels, tap]);
    }
    for (let filter = 0; filter < filters; filter++) data.push(combine(taps, filter));
  }
  return { data, shape: [batch, down.out, across.out, filters] };
}

/** The kernel is [h, w, channels / groups, filters]; a depthwise one has a group per channel. */
export function convolve(x, kernel, bias, window, groups) {
  const filters = bias.length;
  const channels = x.shape[3] / groups;
  return slide(x, window, filters, (taps, filter) => {
    const first = Math.floor(filter / (filters / groups)) * channels;
    let sum = bias[filter];
    for (const [at, tap] of taps) {
      for (let c = 0; c < channels; c++)
        sum += x.data[at + first + c] * kernel[(tap * channels + c) * filters + filter];
    }
    return sum;
  });
}

export function pool(x, window, isMax) {
  return slide(x, window, x.shape[3], (taps, channel) => {
    const values = taps.map(([at]) => x.data[at + channel]);
    return isMax ? Math.max(...values) : values.reduce((a, b) => a + b) / values.length;
  });
}

const sigmoid = (x) => 1 / (1 + Math.exp(-x));

/** By Simpson's rule, which shares nothing with the kernel's formula. */
function normalShare(x) {
  if (Math.abs(x) > 8) return Number(x > 0);
  let sum = 0;
  for (let i = 0; i <= 400; i++)
    sum += (i % 400 ? 2 + 2 * (i % 2) : 1) * Math.exp(-(((x * i) / 400) ** 2) / 2);
  return 0.5 + (sum * x) / 1200 / Math.sqrt(2 * Math.PI);
}

export const FUNCTIONS = {
  relu: (x) => Math.max(x, 0),
  sigmoid,
  silu: (x) => x * sigmoid(x),
  tanh: Math.tanh,
  elu: (x) => (x > 0 ? x : Math.expm1(x)),
  softplus: (x) => Math.max(x, 0) + Math.log1p(Math.exp(-Math.abs(x))),
  softsign: (x) => x / (1 + Math.abs(x)),
  exponential: Math.exp,
  gelu: (x) => x * normalShare(x),
};
