import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { liveBytes } from '../endurance/instances.js';
import { compare, randomSource } from './trials.js';

const f32 = Math.fround;
const sum = (length, term) => Array.from({ length }, (_, i) => term(i)).reduce((a, b) => a + b);

/** Keras's formula with every score computed. Tensors are [batch, steps, heads, size]. */
function attend({ query, key, value }, { score, sees, hide }) {
  const [batch, queries, heads] = query.shape;
  const [, keys, groups, size] = value.shape;
  const vector = ({ data, shape }, b, step, head) => {
    const start = ((b * shape[1] + step) * shape[2] + head) * shape[3];
    return data.subarray(start, start + shape[3]);
  };
  const data = [];
  for (let row = 0; row < batch * queries * heads; row++) {
    const [b, t, h] = [(row / heads / queries) | 0, ((row / heads) | 0) % queries, row % heads];
    const group = ((h * groups) / heads) | 0;
    const scores = Array.from({ length: keys }, (_, s) => {
      const plain = score(vector(query, b, t, h), vector(key, b, s, group), [b, h, t, s]);
      return sees([b, h, t, s]) ? plain : hide(plain);
    });
    const largest = Math.max(...scores);
    const weights = scores.map((x) => Math.exp(x - largest));
    const total = sum(keys, (s) => weights[s]);
    for (let i = 0; i < size; i++)
      data.push(sum(keys, (s) => weights[s] * vector(value, b, s, group)[i]) / total);
  }
  return { data, shape: [batch, queries, heads, size] };
}

const dot = (q, k) => sum(q.length, (i) => q[i] * k[i]);
const broadcastAt = ({ data, shape }, place) =>
  data[place.reduce((at, index, axis) => at * shape[axis] + (index % shape[axis]), 0)];

/** Padding at either end of each row, holes, or nothing at all. */
function randomMask({ between, pick }, shape) {
  const width = shape.at(-1);
  const data = new Uint8Array(shape.reduce((a, b) => a * b));
  for (let start = 0; start < data.length; start += width) {
    const [from, to] = [pick(0, between(0, width)), pick(width, between(0, width))];
    const hasHoles = pick(true, false);
    for (let i = from; i < to; i++) data[start + i] = hasHoles ? between(0, 1) : 1;
  }
  return { data, shape, dtype: 'bool' };
}

function predict(g, tensors, build) {
  const inputs = tensors.map(({ shape, dtype }) => g.input({ shape: shape.slice(1), dtype }));
  const model = g.model({ inputs, outputs: build(...inputs) });
  const result = model.predict(tensors);
  model.dispose();
  return result;
}

for (const threads of [1, 3]) {
  test(`dot_product_attention equals the full formula on ${threads} threads`, async () => {
    const g = await createBuilder({ threads });
    const random = randomSource(threads);
    const { between, pick, tensor } = random;
    for (let turn = 0; turn < 80; turn++) {
      const [batch, t, s, groups] = [between(1, 2), between(1, 70), between(1, 70), between(1, 2)];
      const [heads, depth] = [groups * between(1, 2), between(1, 20)];
      const query = tensor(batch, t, heads, depth);
      const [key, value] = [tensor(batch, s, groups, depth), tensor(batch, s, groups, depth)];
      const mask = randomMask(random, [batch, pick(1, heads), pick(1, t), pick(1, s, s)]);
      const bias = pick(null, null, tensor(batch, pick(1, heads), pick(1, t), s));
      const isCausal = pick(true, false);
      const spoiled = pick(null, null, null, null, query, key, value, bias);
      spoiled?.data.fill(pick(Number.NaN, -Infinity), -1);
      const got = predict(g, [query, key, value, mask, ...(bias ? [bias] : [])], (q, k, v, m, b) =>
        g.op('dot_product_attention', q, k, v, b ?? null, m, { scale: 0.5, isCausal }),
      );
      const want = attend(
        { query, key, value },
        {
          score: (q, k, place) => dot(q, k) / 2 + (bias ? broadcastAt(bias, place) : 0),
          sees: (place) => broadcastAt(mask, place) && (!isCausal || place[3] <= place[2]),
          hide: () => -2.4e38,
        },
      );
      compare(got, want, `turn ${turn}`);
    }
    g.dispose();
  });
}

/** Masking zeroes the steps that it hides. */
function withPadding(random, x) {
  const [batch, steps, , size] = x.shape;
  const mask = randomMask(random, [batch, steps]);
  x.data = x.data.map((value, at) => (mask.data[(at / size) | 0] ? value : 0));
  return mask;
}

const ONE_HEAD = {
  dot: ['Attention', {}, dot],
  concat: [
    'Attention',
    { scoreMode: 'concat', useScale: true, weights: [2, 3].map((w) => ({ data: [w], shape: [] })) },
    (q, k) => 3 * sum(3, (i) => Math.tanh(2 * (q[i] + k[i]))),
  ],
  additive: [
    'AdditiveAttention',
    { weights: [{ data: [1, -2, 3], shape: [3] }] },
    (q, k) => sum(3, (i) => [1, -2, 3][i] * Math.tanh(q[i] + k[i])),
  ],
};
for (const [name, [className, config, score]] of Object.entries(ONE_HEAD)) {
  test(`${name} attention masks a score by adding -1e9 in float32`, async () => {
    const g = await createBuilder();
    const random = randomSource(7);
    const { between, pick, tensor } = random;
    for (let turn = 0; turn < 30; turn++) {
      const [t, s] = [between(1, 50), between(1, 50)];
      const [query, key, value] = [tensor(2, t, 1, 3), tensor(2, s, 1, 3), tensor(2, s, 1, 9)];
      // Whole numbers keep large scores exact: some outlast the -1e9, and some outweigh it.
      const size = name === 'dot' ? pick(0, 8, 2 ** 16) : 0;
      for (const x of size ? [query, key] : []) x.data = x.data.map((v) => Math.round(v) * size);
      const mask = withPadding(random, value);
      const useCausalMask = pick(true, false);
      const flat = (x) => ({ ...x, shape: x.shape.toSpliced(2, 1) });
      const got = predict(g, [query, value, key].map(flat), (q, v, k) =>
        g.layer(className, config)([q, g.layer('Masking')(v), k], { useCausalMask }),
      );
      const want = attend(
        { query, key, value },
        {
          score,
          sees: ([b, , now, step]) => mask.data[b * s + step] && (!useCausalMask || step <= now),
          hide: (plain) => f32(plain - 1e9),
        },
      );
      compare(got, flat(want), `turn ${turn}`);
    }
    g.dispose();
  });
}

test('windows, causality and padding give what the stored scores give', async () => {
  const g = await createBuilder({ seed: 1 });
  const random = randomSource(3);
  const { between, pick, tensor } = random;
  for (let turn = 0; turn < 40; turn++) {
    const [query, value] = [tensor(2, between(1, 90), 1, 5), tensor(2, between(1, 90), 1, 5)];
    for (const x of [query, value]) {
      withPadding(random, x);
      x.shape.splice(2, 1);
    }
    const mask = randomMask(random, [2, query.shape[1], value.shape[1]]);
    // With a dropout rate both ways give zeros for a query that sees nothing.
    const config = { numHeads: 2, keyDim: 4, dropout: 0.1, slidingWindow: pick(null, 1, 9, 200) };
    const [useCausalMask, usesMask] = [pick(true, false), pick(true, false)];
    const [fused, stored] = predict(g, [query, value, mask], (q, v, m) => {
      const layer = g.layer('MultiHeadAttention', config);
      const given = { value: g.layer('Masking')(v), useCausalMask };
      if (usesMask) given.attentionMask = m;
      const call = (more) => layer(g.layer('Masking')(q), { ...given, ...more });
      return [call(), call({ returnAttentionScores: true })[0], m];
    });
    compare(fused, stored, `turn ${turn}`);
  }
  g.dispose();
});

const LONG = {
  MultiHeadAttention: (g, x) =>
    g.layer('MultiHeadAttention', { numHeads: 1, keyDim: 4 })(x, { value: x, useCausalMask: true }),
  GroupQueryAttention: (g, x) =>
    g.layer('GroupQueryAttention', {
      headDim: 4,
      numQueryHeads: 2,
      numKeyValueHeads: 1,
      slidingWindow: 50,
    })(x, { value: x }),
  Attention: (g, x) => g.layer('Attention')([x, x], { useCausalMask: true }),
  AdditiveAttention: (g, x) => g.layer('AdditiveAttention')([x, x], { useCausalMask: true }),
  dot_product_attention(g, x) {
    const head = g.op('expand_dims', x, { axis: 2 });
    return g.op('dot_product_attention', head, head, head, { isCausal: true });
  },
};
for (const [name, build] of Object.entries(LONG)) {
  test(`masked ${name} takes memory in proportion to its steps`, async () => {
    const steps = 4000;
    const g = await createBuilder();
    const inputs = g.input({ shape: [null, 4] });
    const model = g.model({ inputs, outputs: build(g, g.layer('Masking')(inputs)) });
    const before = liveBytes();
    model.predict(randomSource(1).tensor(1, steps, 4));
    const bytes = liveBytes() - before;
    assert(bytes > 0 && bytes < 500 * steps, `${bytes} bytes`);
    model.dispose();
    g.dispose();
  });
}
