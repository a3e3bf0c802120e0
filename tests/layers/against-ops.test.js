// Each layer gives what the op of the same meaning gives, also at NaN and the infinities.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { assertClose } from '../support/cases.js';
import { contentsOf } from '../support/modules.js';

const EDGES = [Number.NaN, Infinity, -Infinity, 0, -0.5, 0.5, 1, -1, 3, -3, 6, 100, -100, 1e-8];
const ARRAYS = {
  uint8: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  float32: Float32Array,
};

function waves(...shape) {
  const length = shape.reduce((a, b) => a * b);
  return { data: Float32Array.from({ length }, (_, at) => 3 * Math.sin(at * at + length)), shape };
}

/** `build` gives the layer's result and the op's. Returns the layer's. */
async function compare(given, build) {
  const g = await createBuilder({ seed: 1 });
  const inputs = given.map(({ shape, dtype }) => g.input({ shape: shape.slice(1), dtype }));
  const model = g.model({ inputs, outputs: build(g, ...inputs) });
  const [byLayer, byOp] = model.predict(given);
  assert.equal(byLayer.dtype, byOp.dtype);
  assertClose(byLayer, byOp, 1e-6);
  for (const owner of [model, g]) owner.dispose();
  return byLayer;
}

const { activations, functions } = await contentsOf('full');
const ops = functions.flatMap(({ names }) => names.split(' '));
const OPS_OF_ACTIVATIONS = { exponential: 'exp', linear: 'copy' };
const edges = { data: Float32Array.from(EDGES), shape: [EDGES.length, 1] };

for (const activation of activations.flatMap((names) => names.split(' '))) {
  const op = OPS_OF_ACTIVATIONS[activation] ?? activation;
  if (!ops.includes(`ops.${op}`)) continue;
  test(`the activation ${activation}`, async () => {
    // Keras's function and its op differ in this one default.
    const options = op === 'gelu' ? [{ approximate: false }] : [];
    const build = (g, x) => [g.layer('Activation', { activation })(x), g.op(op, x, ...options)];
    await compare([waves(3, 8)], build);
    if (op !== 'glu') await compare([edges], build);
  });
}

for (const activation of ['soft_shrink', 'hard_shrink']) {
  test(`${activation} gives 0 for NaN, as in Keras`, async () => {
    const build = (g, x) => [g.layer('Activation', { activation })(x), g.op(activation, x)];
    assert.equal((await compare([edges], build)).data[0], 0);
  });
}

const MERGES = {
  Add: 'add',
  Subtract: 'subtract',
  Multiply: 'multiply',
  Maximum: 'maximum',
  Minimum: 'minimum',
};
const PROMOTIONS = [
  ['uint8', 'int8', 'int16'],
  ['uint8', 'uint16', 'uint16'],
  ['uint16', 'int16', 'int32'],
  ['int8', 'int32', 'int32'],
  ['int16', 'float32', 'float32'],
];
for (const [first, second, promoted] of PROMOTIONS) {
  test(`merging ${first} and ${second} gives ${promoted}`, async () => {
    const given = [first, second].map((dtype, at) => ({
      data: ARRAYS[dtype].of(200, -100 * at, 7),
      shape: [1, 3],
      dtype,
    }));
    const builds = Object.entries(MERGES).map(([layer, op]) => (g, a, b) => [
      g.layer(layer)([a, b]),
      g.op(op, a, b),
    ]);
    builds.push((g, ...both) => [
      g.layer('Concatenate')(both),
      g.op('concatenate', both, { axis: -1 }),
    ]);
    for (const build of builds) assert.equal((await compare(given, build)).dtype, promoted);
  });
}

const [scale, shift, mean] = [
  [2, -1, 0.5],
  [1, 0, -3],
  [0.5, 1, -1],
].map((row) => Float32Array.from(row));
const variance = Float32Array.of(1, 4, 0.25);
const kernel = waves(2, 2, 3, 4);
const convolving = { kernelSize: 2, useBias: false, weights: [kernel] };

/** A layer's class and config, and then the op with the arguments that follow the input. */
const PAIRS = [
  ['ReLU', { maxValue: 6 }, 'relu6'],
  ['LeakyReLU', { negativeSlope: 0.1 }, 'leaky_relu', { negativeSlope: 0.1 }],
  ['ELU', { alpha: 0.3 }, 'elu', { alpha: 0.3 }],
  ['Softmax', { axis: 1 }, 'softmax', { axis: 1 }],
  [
    'BatchNormalization',
    { epsilon: 0.1, weights: [scale, shift, mean, variance] },
    'batch_normalization',
    mean,
    variance,
    shift,
    scale,
    { axis: -1, epsilon: 0.1 },
  ],
  [
    'LayerNormalization',
    { epsilon: 0.1, weights: [scale, shift] },
    'layer_normalization',
    scale,
    shift,
    { axis: -1, epsilon: 0.1 },
  ],
  [
    'RMSNormalization',
    { epsilon: 0.1, weights: [scale] },
    'rms_normalization',
    scale,
    { axis: -1, epsilon: 0.1 },
  ],
  ['UnitNormalization', {}, 'normalize'],
  ['Dense', { units: 4, useBias: false, weights: [waves(3, 4)] }, 'matmul', waves(3, 4)],
  ['Conv2D', { filters: 4, strides: 2, ...convolving }, 'conv', kernel, { strides: 2 }],
  ['DepthwiseConv2D', { depthMultiplier: 4, ...convolving }, 'depthwise_conv', kernel],
  ['MaxPooling2D', { padding: 'same' }, 'max_pool', { poolSize: 2, padding: 'same' }],
  ['AveragePooling2D', { padding: 'same' }, 'average_pool', { poolSize: 2, padding: 'same' }],
  ['GlobalAveragePooling2D', {}, 'mean', { axis: [1, 2] }],
  ['GlobalMaxPooling2D', {}, 'max', { axis: [1, 2] }],
  ['Permute', { dims: [3, 1, 2] }, 'transpose', { axes: [0, 3, 1, 2] }],
  [
    'ZeroPadding2D',
    {},
    'pad',
    {
      padWidth: [
        [0, 0],
        [1, 1],
        [1, 1],
        [0, 0],
      ],
    },
  ],
  ['Resizing', { height: 3, width: 9 }, 'image.resize', { size: [3, 9] }],
  ['UpSampling2D', { interpolation: 'bilinear' }, 'image.resize', { size: [10, 8] }],
];
for (const [layer, config, op, ...rest] of PAIRS) {
  test(`${layer} is ${op}`, () =>
    compare([waves(2, 5, 4, 3)], (g, x) => [g.layer(layer, config)(x), g.op(op, x, ...rest)]));
}
