// Each kernel at sizes that are not multiples of its vectors, tiles or lanes, and at some that are.
// An entry is an input's shape, a function from the builder and that input to outputs, and options.
import { chain, layer, op, same, withOwn } from '../../bench/layer-list.js';

const all =
  (...builds) =>
  (g, x) =>
    builds.map((build) => build(g, x));
const dense = (units, activation) => layer('Dense', { units, activation });
const integers = (scale) => chain(op('multiply', scale), op('cast', 'int32'));
const flipped = op('flip', -1);

const SPECIAL = [
  0,
  -0,
  1,
  -1,
  2,
  -3,
  0.5,
  -0.3,
  1e-6,
  -0.01,
  0.99,
  7.5,
  -20,
  80,
  100,
  -1e4,
  3e9,
  1e30,
  Infinity,
  -Infinity,
  Number.NaN,
];
const ofSpecial = (build) => [[1, SPECIAL.length], build, { data: SPECIAL, isEach: true }];
const functions = (names) => ofSpecial(all(...names.split(' ').map((name) => op(name))));
const ofPairs = (names) => (g, x) =>
  names.split(' ').map((name) => g.op(name, g.op('expand_dims', x, 1), g.op('expand_dims', x, 2)));

const attention = (config, call) => (g, x) => g.layer('MultiHeadAttention', config)(x, x, call);
const masked = (build) =>
  chain(
    withOwn('multiply', chain(op('take', [0], -1), op('greater', -0.4), op('cast', 'float32'))),
    layer('Masking'),
    build,
  );
const sequence = (name, units, more) => layer(name, { units, returnSequences: true, ...more });

export const PRIMITIVES = {
  activations: functions(
    'relu relu6 leaky_relu selu hard_sigmoid hard_silu sigmoid silu tanh softplus softsign',
  ),
  'roots and logarithms': functions(
    'exp log sqrt rsqrt expm1 log1p log2 log10 floor ceil round sign erf',
  ),
  trigonometry: functions('sin cos tan arcsin arccos arctan sinh cosh arcsinh arccosh arctanh'),
  'functions of two floats': ofSpecial(
    ofPairs('divide maximum minimum power arctan2 mod less not_equal'),
  ),
  casts: ofSpecial(
    all(
      ...['int32', 'int8', 'uint8', 'int16', 'bool', 'float16'].map((dtype) => op('cast', dtype)),
    ),
  ),
  integers: [
    [2, 9],
    chain(
      integers(1e5),
      all(
        op('floor_divide', -7),
        op('mod', -7),
        op('power', 3),
        op('right_shift', 3),
        ofPairs('multiply bitwise_xor'),
      ),
    ),
  ],
  broadcasting: [
    [3, 5, 7],
    withOwn('subtract', chain(op('take', [2], 1), layer('Activation', { activation: 'gelu' }))),
  ],
  'more operands than bindings': [
    [2, 13],
    (g, x) =>
      Array.from({ length: 12 }, (_, at) => g.op('roll', x, at + 1, 1)).reduce((a, b, at) =>
        g.op(at % 2 ? 'add' : 'multiply', g.op('subtract', a, at), b),
      ),
  ],
  'more workgroups than an axis holds': [
    [1, 1449, 1449],
    op('pad', [
      [0, 0],
      [0, 0],
      [1, 0],
    ]),
  ],

  'strided copies': [
    [2, 6, 5, 8],
    all(
      op('transpose', [0, 2, 1, 3]),
      op('transpose', [0, 3, 1, 2]),
      flipped,
      chain(layer('UpSampling2D'), layer('Cropping2D', { cropping: 1 }), op('flip', 1), op('abs')),
    ),
  ],
  concatenation: [
    [2, 3, 4],
    (g, x) => [
      g.op(
        'concatenate',
        Array.from({ length: 9 }, (_, at) => g.op('add', x, at + 1)),
        1,
      ),
      g.op('concatenate', [x, g.op('take', x, [1], -1), x], -1),
    ],
  ],
  'positions from data': [
    [5, 7],
    (g, x) => {
      const positions = chain(op('abs'), integers(3), op('take', [0, 1], 1))(g, x);
      const start = g.op('take', positions, 0, 0);
      const part = g.op('slice', x, start, [2, 3]);
      return [
        g.op('slice_update', x, g.op('flip', start, 0), part),
        g.op('scatter', positions, g.op('take', x, 0, 1), [3, 3]),
      ];
    },
  ],
  gather: [
    [3, 11],
    chain(
      op('abs'),
      op('multiply', 19),
      all(
        layer('Embedding', { inputDim: 20, outputDim: 5 }),
        layer('Embedding', { inputDim: 20, outputDim: 8 }),
      ),
    ),
  ],

  'short reductions': [
    [3, 5, 7],
    all(
      op('sum', 1),
      op('prod', -1),
      op('min', 0),
      op('argmin', -1),
      op('cumsum', -1),
      chain(integers(99), op('max', 1)),
    ),
  ],
  'long reductions': [
    [3, 1031, 5],
    all(op('mean', 1), op('max', [1, 2]), op('var', 1), op('argmax', 1), op('cumsum', 1)),
  ],
  softmax: [[5, 1031], all(layer('Softmax'), layer('Softmax', { axis: 0 }))],
  standardize: [[2, 3, 132], layer('LayerNormalization')],

  'thin products': [[3, 1031], chain(dense(37, 'relu'), dense(8))],
  'tiled products': [[131, 67], all(dense(37, 'tanh'), withOwn('add', dense(67)))],
  'narrow and large tiles': [[4100, 20], all(dense(7), dense(260))],
  'a long tiled product': [[5, 8300], dense(12)],
  'batched products': [[3, 50, 45], withOwn('matmul', op('transpose', [0, 2, 1]))],
  convolution: [
    [2, 19, 23, 3],
    chain(
      same('Conv2D', { filters: 20, kernelSize: [3, 5], activation: 'relu' }),
      same('Conv2D', { filters: 13, kernelSize: 3, strides: 2 }),
    ),
  ],
  'grouped and dilated convolution': [
    [1, 7, 9, 11, 6],
    same('Conv3D', { filters: 16, kernelSize: 3, dilationRate: 2, groups: 2 }),
  ],
  'transposed convolution': [
    [2, 5, 4, 3],
    same('Conv2DTranspose', { filters: 5, kernelSize: [3, 4], strides: [2, 3] }),
  ],
  depthwise: [
    [2, 9, 7, 6],
    all(
      same('DepthwiseConv2D', { kernelSize: 3, strides: 2, activation: 'relu6' }),
      same('DepthwiseConv2D', { kernelSize: [2, 5], depthMultiplier: 2 }),
    ),
  ],
  pooling: [
    [2, 9, 7, 5],
    all(
      same('MaxPooling2D', { poolSize: 3 }),
      same('AveragePooling2D', { poolSize: 3, strides: 2 }),
      chain(layer('ZeroPadding2D'), layer('AveragePooling2D', { poolSize: 3 })),
    ),
  ],
  resizing: [
    [2, 9, 14, 3],
    all(
      layer('Resizing', { height: 20, width: 5 }),
      layer('Resizing', { height: 4, width: 6, interpolation: 'lanczos3', antialias: true }),
    ),
  ],

  'masked attention': [[2, 37, 6], masked(attention({ numHeads: 2, keyDim: 35, valueDim: 5 }))],
  'causal attention': [
    [1, 70, 8],
    attention({ numHeads: 3, keyDim: 8, valueDim: 36 }, { useCausalMask: true }),
  ],
  'additive attention': [[2, 19, 7], (g, x) => g.layer('AdditiveAttention')([x, flipped(g, x)])],
  'an LSTM': [[3, 7, 5], masked(sequence('LSTM', 261, { goBackwards: true }))],
  'GRUs and a SimpleRNN': [
    [2, 7, 5],
    chain(sequence('GRU', 5), sequence('GRU', 33, { resetAfter: false }), sequence('SimpleRNN', 3)),
  ],
};
