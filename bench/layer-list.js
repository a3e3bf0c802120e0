// The layers that bench/layers.js times: every family, at the shapes that suit its kernels least.

/**
 * @typedef {(g: any, x: any) => any} Build
 * @typedef {[shape: number[], build: Build, products?: number]} Entry `products` are the
 *   multiply-adds for each output value.
 */

/** @type {(name: string, config?: object) => Build} */
export const layer = (name, config) => (g, x) => g.layer(name, config)(x);
/** @type {(name: string, config?: object) => Build} */
export const same = (name, config) => layer(name, { padding: 'same', ...config });
/** @type {(name: string, ...args: unknown[]) => Build} */
export const op =
  (name, ...args) =>
  (g, x) =>
    g.op(name, x, ...args);
/** @type {(...builds: Build[]) => Build} */
export const chain =
  (...builds) =>
  (g, x) =>
    builds.reduce((y, build) => build(g, y), x);
/** The op of the input and of what `other` makes from it. @type {(name: string, other: Build) => Build} */
export const withOwn = (name, other) => (g, x) => g.op(name, x, other(g, x));
/** @type {(filters: number, kernelSize: number | number[], more?: object) => Build} */
const conv = (filters, kernelSize, more) => same('Conv2D', { filters, kernelSize, ...more });
/** @type {(kernelSize: number, more?: object) => Build} */
const depthwise = (kernelSize, more) => same('DepthwiseConv2D', { kernelSize, ...more });

const MAP = [1, 128, 128, 64];
const RGB = [1, 512, 512, 3];
const GREY = [1, 1024, 1024, 1];
const PLANES = [1, 64, 128, 128];
const ROWS = [1024, 1024];
const SHORT = [200_000, 5];
const STEPS = [8, 512, 256];
const SOUND = [1, 160_000];
const FIRST = { dataFormat: 'channels_first' };
const integers = op('cast', 'int32');
const positive = op('greater', 0);

/** @type {Record<string, Entry>} */
const NORMS = {
  group_norm: [MAP, layer('GroupNormalization', { groups: 32 })],
  group_norm_first: [PLANES, layer('GroupNormalization', { groups: 8, axis: 1 })],
  instance_norm: [MAP, layer('GroupNormalization', { groups: -1 })],
  instance_norm_rgb: [RGB, layer('GroupNormalization', { groups: -1 })],
  rms_norm: [[1, ...ROWS], layer('RMSNormalization')],
  layer_norm: [ROWS, layer('LayerNormalization')],
  layer_norm_short: [SHORT, layer('LayerNormalization')],
  layer_norm_16: [[65_536, 16], layer('LayerNormalization')],
  layer_norm_64: [MAP, layer('LayerNormalization')],
  rms_norm_64: [MAP, layer('RMSNormalization')],
  layer_norm_first: [PLANES, layer('LayerNormalization', { axis: 1 })],
  unit_norm_rgb: [RGB, layer('UnitNormalization')],
  batch_norm_rgb: [RGB, layer('BatchNormalization')],
  batch_norm_first: [PLANES, layer('BatchNormalization', { axis: 1 })],
  softmax: [ROWS, layer('Softmax'), 10],
  softmax_of_two: [[1, 512, 512, 2], layer('Softmax'), 10],
  softmax_of_ten: [[100_000, 10], layer('Softmax'), 10],
  softmax_first: [PLANES, layer('Softmax', { axis: 1 }), 10],
  log_softmax_short: [SHORT, op('log_softmax'), 10],
};

/** @type {Record<string, Entry>} */
const ELEMENTS = {
  relu_threshold: [MAP, layer('ReLU', { threshold: 0.1 })],
  prelu: [MAP, layer('PReLU', { sharedAxes: [1, 2] })],
  where: [MAP, (g, x) => g.op('where', positive(g, x), x, 0)],
  compare: [MAP, positive],
  logical_and: [MAP, (g, x) => g.op('logical_and', positive(g, x), g.op('less', x, 1))],
  mask_to_float: [MAP, chain(positive, op('cast', 'float32'))],
  cast_to_int: [MAP, integers],
  cast_to_bytes: [MAP, op('cast', 'uint8')],
  cast_to_int64: [MAP, op('cast', 'int64')],
  cast_to_float16: [MAP, op('cast', 'float16')],
  int_arithmetic: [MAP, chain(integers, op('multiply', 3), op('add', 1), op('maximum', 0))],
  int_modulo: [MAP, chain(integers, op('mod', 7)), 20],
  int_bits: [MAP, chain(integers, op('bitwise_and', 5))],
  mish_from_ops: [MAP, withOwn('multiply', chain(op('softplus'), op('tanh'))), 30],
  long_chain: [MAP, chain(...Array(6).fill(chain(op('multiply', 0.9), op('subtract', 1)))), 12],
  one_hot: [[64, 256], chain(op('abs'), integers, op('one_hot', 256))],
  one_hot_of_three: [[512, 512], chain(op('abs'), integers, op('one_hot', 3))],
  times_one_channel: [RGB, withOwn('multiply', op('max', -1, true))],
  minus_row_mean: [ROWS, withOwn('subtract', op('mean', -1, true))],
  masking: [STEPS, layer('Masking')],
  discretize: [ROWS, layer('Discretization', { binBoundaries: [-2, -1, 0, 1, 2] }), 5],
  sign: [MAP, op('sign')],
  sin: [MAP, op('sin'), 20],
  cos: [MAP, op('cos'), 20],
  tan: [MAP, op('tan'), 30],
  arctan: [MAP, op('arctan'), 30],
  arctan2: [MAP, op('arctan2', 2), 30],
  sinh: [MAP, op('sinh'), 30],
  erf: [MAP, op('erf'), 30],
  expm1: [MAP, op('expm1'), 20],
  log: [MAP, op('log'), 20],
  log1p: [MAP, chain(op('abs'), op('log1p')), 20],
  log10: [MAP, chain(op('abs'), op('log10')), 20],
  power: [MAP, chain(op('abs'), op('power', 0.3)), 40],
  float_modulo: [MAP, op('mod', 0.7), 20],
};

/** @type {Record<string, Entry>} */
const REDUCTIONS = {
  sum_rows: [ROWS, op('sum', -1)],
  sum_short: [SHORT, op('sum', -1)],
  sum_columns: [MAP, op('sum', 1)],
  max_rows: [ROWS, op('max', -1)],
  max_short: [SHORT, op('max', -1)],
  max_columns: [MAP, op('max', 2)],
  mean_of_rgb: [RGB, layer('GlobalAveragePooling2D')],
  max_of_rgb: [RGB, layer('GlobalMaxPooling2D')],
  max_over_time: [STEPS, layer('GlobalMaxPooling1D')],
  mean_of_pairs: [[1, 250_000, 2, 2], op('mean', 2)],
  variance: [MAP, op('var', [1, 2])],
  int_sum: [ROWS, chain(integers, op('sum', -1))],
  any: [ROWS, chain(positive, op('any', -1))],
  argmax: [ROWS, op('argmax', -1)],
  argmax_short: [SHORT, op('argmax', -1)],
  argmax_first: [PLANES, op('argmax', 1)],
  argmax_21: [[1, 256, 256, 21], op('argmax', -1)],
  argmax_over_time: [STEPS, op('argmax', 1)],
  cumsum: [ROWS, op('cumsum', -1)],
  cumsum_columns: [MAP, op('cumsum', 1)],
  cumsum_over_time: [STEPS, op('cumsum', 1)],
  int_cumsum: [ROWS, chain(integers, op('cumsum', -1))],
  top_5: [ROWS, (g, x) => g.op('top_k', x, 5)[0]],
  top_3_of_10: [[100_000, 10], (g, x) => g.op('top_k', x, 3)[0], 10],
  row_dot: [[20_000, 64], (g, x) => g.layer('Dot', { axes: 1 })([x, x]), 64],
};

/** @type {Record<string, Entry>} */
const MOVES = {
  transpose: [[1, 2048, 2048], layer('Permute', { dims: [2, 1] })],
  to_planes: [MAP, layer('Permute', { dims: [3, 1, 2] })],
  rgb_to_planes: [RGB, layer('Permute', { dims: [3, 1, 2] })],
  planes_to_rgb: [[1, 3, 512, 512], layer('Permute', { dims: [2, 3, 1] })],
  swap_rgb_axes: [RGB, layer('Permute', { dims: [2, 1, 3] })],
  reverse_axes: [MAP, layer('Permute', { dims: [3, 2, 1] })],
  channel_shuffle: [[1, 16_384, 2, 32], layer('Permute', { dims: [1, 3, 2] })],
  space_to_depth: [[1, 256, 2, 256, 2, 3], layer('Permute', { dims: [1, 3, 2, 4, 5] })],
  depth_to_space_grey: [[1, 256, 256, 4, 4], layer('Permute', { dims: [1, 3, 2, 4] })],
  flip_channels: [RGB, op('flip', -1)],
  flip_rgb: [RGB, op('flip', 2)],
  concatenate_rgb: [RGB, (g, x) => g.layer('Concatenate')([x, x])],
  concatenate_grey: [GREY, (g, x) => g.layer('Concatenate')([x, x, x])],
  concatenate_short: [SHORT, (g, x) => g.layer('Concatenate')([x, x])],
  grey_to_rgb: [GREY, op('repeat', 3, -1)],
  pad: [MAP, layer('ZeroPadding2D')],
  pad_channels: [
    RGB,
    op(
      'pad',
      [0, 0, 0, 1].map((after) => [0, after]),
    ),
  ],
  pad_reflect: [
    RGB,
    op(
      'pad',
      [0, 4, 4, 0].map((both) => [both, both]),
      'reflect',
    ),
  ],
  crop: [RGB, layer('Cropping2D', { cropping: 3 })],
  take_columns: [
    MAP,
    op(
      'take',
      Array.from({ length: 64 }, (_, at) => (at * 7) % 64),
      -1,
    ),
  ],
  embedding_of_4: [[512, 512], chain(op('abs'), layer('Embedding', { inputDim: 9, outputDim: 4 }))],
  upsample_rgb: [RGB, layer('UpSampling2D')],
  upsample_grey: [GREY, layer('UpSampling2D')],
  upsample_bilinear: [MAP, layer('UpSampling2D', { interpolation: 'bilinear' }), 4],
  upsample_two_classes: [
    [1, 256, 256, 2],
    layer('UpSampling2D', { size: 4, interpolation: 'bilinear' }),
    4,
  ],
  resize_nearest: [RGB, layer('Resizing', { height: 700, width: 700, interpolation: 'nearest' })],
  resize_rgb: [RGB, layer('Resizing', { height: 700, width: 700 }), 4],
  resize_grey: [GREY, layer('Resizing', { height: 900, width: 900 }), 4],
};

/** @type {Record<string, Entry>} */
const WINDOWS = {
  max_pool: [MAP, layer('MaxPooling2D'), 4],
  max_pool_grey: [GREY, layer('MaxPooling2D'), 4],
  max_pool_first: [PLANES, layer('MaxPooling2D', FIRST), 4],
  max_pool_6: [[200, 28, 28, 6], layer('MaxPooling2D'), 4],
  average_pool_first: [PLANES, layer('AveragePooling2D', FIRST), 4],
  average_pool_rgb: [RGB, same('AveragePooling2D', { poolSize: 3, strides: 1 }), 9],
  average_pool_8: [[1, 131_072, 8], layer('AveragePooling1D'), 2],
  max_pool_3d: [[1, 64, 64, 64, 4], layer('MaxPooling3D'), 8],
  depthwise_three_channels: [RGB, depthwise(11), 121],
  depthwise_grey: [GREY, depthwise(3), 9],
  depthwise_dilated: [MAP, depthwise(3, { dilationRate: 2 }), 9],
  depthwise_multiplied: [RGB, depthwise(3, { depthMultiplier: 4 }), 9],
  depthwise_1d: [[1, 8192, 128], same('DepthwiseConv1D', { kernelSize: 31 }), 31],
  conv_to_one_filter: [[1, 256, 256, 64], conv(1, 3), 576],
  conv_to_three_filters: [[1, 128, 128, 32], conv(3, 9), 2592],
  conv_pointwise_to_one: [MAP, conv(1, 1), 64],
  conv_grey: [GREY, conv(1, 5), 25],
  conv_grey_to_8: [[1, 512, 512, 1], conv(8, 3), 9],
  conv_rgb: [RGB, conv(3, 3), 27],
  conv_rgb_pointwise: [RGB, conv(3, 1), 3],
  conv_first: [PLANES, conv(64, 1, FIRST), 64],
  conv_grouped: [[1, 56, 56, 128], conv(128, 3, { groups: 32 }), 36],
  conv_groups_of_two: [[1, 56, 56, 128], conv(128, 3, { groups: 64 }), 18],
  conv_groups_of_8: [[1, 56, 56, 128], conv(128, 3, { groups: 16 }), 72],
  conv_1d_filter: [
    [1, 160_000, 1],
    same('Conv1D', { filters: 1, kernelSize: 256, strides: 2 }),
    256,
  ],
  conv_3d_five_filters: [
    [1, 48, 48, 48, 5],
    same('Conv3D', { filters: 5, kernelSize: 3, dilationRate: 2 }),
    135,
  ],
  conv_transposed: [
    [1, 64, 64, 64],
    same('Conv2DTranspose', { filters: 32, kernelSize: 4, strides: 2 }),
    256,
  ],
  conv_transposed_rgb: [
    [1, 128, 128, 16],
    same('Conv2DTranspose', { filters: 3, kernelSize: 4, strides: 2 }),
    64,
  ],
  dense_to_one: [ROWS, layer('Dense', { units: 1 }), 1024],
  dense_short: [SHORT, layer('Dense', { units: 3 }), 5],
  small_matrices: [[50_000, 4, 4], (g, x) => g.op('matmul', x, x), 4],
  matrix_times_vector: [[256, 64, 64], withOwn('matmul', op('max', -1, true)), 64],
};

/** @type {Record<string, Entry>} */
const SIGNALS = {
  mel_400: [
    SOUND,
    layer('MelSpectrogram', { fftLength: 400, sequenceStride: 160, numMelBins: 80 }),
    300,
  ],
  mel_2048: [SOUND, layer('MelSpectrogram'), 1400],
  rfft_1000: [[1024, 1000], (g, x) => g.op('rfft', x)[0], 40],
  rfft_prime: [[1024, 401], (g, x) => g.op('rfft', x)[0], 160],
};

export default { ...NORMS, ...ELEMENTS, ...REDUCTIONS, ...MOVES, ...WINDOWS, ...SIGNALS };
