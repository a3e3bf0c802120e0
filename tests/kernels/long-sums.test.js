// Equal terms round the same way at every addition, so they drift the most in a float total.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';

const N = 2 ** 20 + 5;
const TERM = Math.fround(0.1);
const TOTAL = N * TERM;

const tensor = (shape, value = () => TERM) => ({
  data: new Float32Array(shape.reduce((a, b) => a * b)).map((_, at) => value(at)),
  shape,
});
const ones = (...shape) => tensor(shape, () => 1);

/** One in three is TERM, and the others are 0. */
const thirds = (at) => (at % 3 ? 0 : TERM);
const SHARE = Math.ceil(N / 3) / N;
const [MEAN, VARIANCE] = [SHARE * TERM, SHARE * (1 - SHARE) * TERM ** 2];
const standardized = (at) => (thirds(at) - MEAN) / Math.sqrt(VARIANCE + 1e-3);
const EXPONENTIALS = N * (SHARE * Math.exp(TERM) + 1 - SHARE);

const op =
  (name, ...rest) =>
  (g, x) =>
    g.op(name, x, ...rest);
const layer = (name, config) => (g, x) => g.layer(name, config)(x);
const summing = (name, config, ...kernel) =>
  layer(name, { ...config, useBias: false, weights: [ones(...kernel)] });
const zeros = (g, x) => g.op('cast', x, { dtype: 'int32' });

/** The input's shape, the model, its result or each element's, and the input's elements. */
const SUMS = {
  'sum of a row': [[1, N], op('sum', { axis: 1 }), TOTAL],
  'sum of narrow columns': [[1, N, 3], op('sum', { axis: 1 }), TOTAL],
  'sum of wide columns': [[1, 40000, 275], op('sum', { axis: 1 }), 40000 * TERM],
  'sum of axes apart': [[1, N >> 1, 2, 2], op('sum', { axis: [1, 3] }), (N - 1) * TERM],
  variance: [[1, N], op('var', { axis: 1 }), VARIANCE, thirds],
  norm: [[1, N, 2], op('norm', { axis: 1 }), Math.sqrt(N) * TERM],
  logsumexp: [[1, N], op('logsumexp', { axis: 1 }), Math.log(EXPONENTIALS), thirds],
  softmax: [[1, N], op('softmax'), (at) => Math.exp(thirds(at)) / EXPONENTIALS, thirds],
  cumsum: [[1, N], op('cumsum', { axis: 1 }), (at) => (at + 1) * TERM],
  crossentropy: [[1, N], (g, x) => g.op('categorical_crossentropy', x, x), TOTAL * Math.log(N)],
  segment_sum: [[N], (g, x) => g.op('segment_sum', x, zeros(g, x), { numSegments: 1 }), TOTAL],
  scatter: [
    [N, 1],
    (g, x) => g.op('scatter', zeros(g, x), g.op('ravel', x), { shape: [1] }),
    TOTAL,
  ],
  'weighted counts': [
    [1, N],
    (g, x) =>
      g.layer('CategoryEncoding', { numTokens: 1, outputMode: 'count' })(zeros(g, x), {
        countWeights: x,
      }),
    TOTAL,
  ],
  LayerNormalization: [[1, N], layer('LayerNormalization'), standardized, thirds],
  'LayerNormalization of a binary image': [
    [1, 4096, 4096],
    layer('LayerNormalization', { axis: [1, 2], center: false, scale: false }),
    (at) => ((at % 16 ? 0 : 1) - 1 / 16) / Math.sqrt(15 / 256 + 1e-3),
    (at) => (at % 16 ? 0 : 1),
  ],
  GroupNormalization: [[1, N, 1], layer('GroupNormalization', { groups: 1 }), standardized, thirds],
  UnitNormalization: [[1, N], layer('UnitNormalization'), 1 / Math.sqrt(N)],
  GlobalAveragePooling2D: [[1, 1024, 1024, 3], layer('GlobalAveragePooling2D'), TERM],
  AveragePooling1D: [[1, N, 2], layer('AveragePooling1D', { poolSize: N }), TERM],
  AveragePooling2D: [[1, 300, 600, 17], layer('AveragePooling2D', { poolSize: 300 }), TERM],
  'Dense of one row': [[1, N], summing('Dense', { units: 3 }, N, 3), TOTAL],
  'Dense of a batch': [[7, N], summing('Dense', { units: 2 }, N, 2), TOTAL],
  'matmul of inputs': [[2, 3, N], (g, x) => g.op('einsum', 'bik,bjk->bij', x, x), TOTAL * TERM],
  Conv1D: [
    [1, 9003, 9],
    summing('Conv1D', { filters: 2, kernelSize: 9000 }, 9000, 9, 2),
    81000 * TERM,
  ],
  DepthwiseConv1D: [
    [1, 9003, 5],
    summing('DepthwiseConv1D', { kernelSize: 9000 }, 9000, 5, 1),
    9000 * TERM,
  ],
  Conv1DTranspose: [
    [1, 3000, 1],
    summing('Conv1DTranspose', { filters: 1, kernelSize: 3000 }, 3000, 1, 1),
    (at) => Math.min(at + 1, 5999 - at) * TERM,
  ],
  Resizing: [
    [1, 30000, 2, 1],
    layer('Resizing', { height: 1, width: 1, interpolation: 'area' }),
    TERM,
  ],
  attention: [
    [1, N, 1, 2],
    (g, x) => g.op('dot_product_attention', g.op('mean', x, { axis: 1, keepdims: true }), x, x),
    TERM,
  ],
};

for (const [name, [shape, build, wanted, value]] of Object.entries(SUMS)) {
  test(`a long sum is within 1e-5 of float64 in ${name}`, async () => {
    const g = await createBuilder();
    const inputs = g.input({ shape: shape.slice(1) });
    const model = g.model({ inputs, outputs: build(g, inputs) });
    const { data } = model.predict(tensor(shape, value));
    model.dispose();
    g.dispose();
    assert(data.length > 0);
    data.forEach((found, at) => {
      const exact = typeof wanted === 'function' ? wanted(at) : wanted;
      if (!(Math.abs(found / exact - 1) <= 1e-5)) assert.fail(`${found} at ${at}, not ${exact}`);
    });
  });
}
