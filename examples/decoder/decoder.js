// A one-layer transformer decoder with random weights, which keeps a key-value cache.

/** @typedef {import('kerasm/graph').Builder} Builder */
/** @typedef {import('kerasm').SymbolicTensor} Tensor */

export const VOCABULARY = 50;
export const WIDTH = 32;

/**
 * The decoder's layers. Each call to one shares its weights.
 * @param {Builder} g
 * @param {number} length The most tokens that it can see.
 */
export function decoderLayers(g, length) {
  /** @param {number} inputDim */
  const table = (inputDim) =>
    g.layer('Embedding', { inputDim, outputDim: WIDTH, embeddingsInitializer: 'he_normal' });
  const [tokens, positions] = [table(VOCABULARY), table(length)];
  const [query, key, value] = [0, 1, 2].map(() => g.layer('Dense', { units: WIDTH }));
  return { tokens, positions, query, key, value, logits: g.layer('Dense', { units: VOCABULARY }) };
}

/**
 * Reads one token. It writes that token's key and value into the caches, and attends to all so far.
 * @param {Builder} g
 * @param {ReturnType<typeof decoderLayers>} layers
 * @param {{token: Tensor, position: Tensor, keys: Tensor, values: Tensor}} state `token` is [1, 1],
 *   `position` is a scalar, and each cache is [1, length, WIDTH].
 */
export function decodeStep(g, layers, { token, position, keys, values }) {
  const place = layers.positions(g.op('reshape', position, { newshape: [1, 1] }));
  const x = g.op('add', layers.tokens(token), place);
  const nextKeys = g.op('slice_update', keys, [0, position, 0], layers.key(x));
  const nextValues = g.op('slice_update', values, [0, position, 0], layers.value(x));

  const slots = g.constant(Int32Array.from({ length: Number(keys.shape[1]) }, (_, at) => at));
  const products = g.op('sum', g.op('multiply', nextKeys, layers.query(x)), { axis: -1 });
  const scores = g.op('where', g.op('less_equal', slots, position), products, -1e9);
  const shares = g.op('expand_dims', g.op('softmax', scores), { axis: 1 });
  const attended = g.op('add', x, g.op('matmul', shares, nextValues));
  return { logits: layers.logits(attended), keys: nextKeys, values: nextValues };
}

/**
 * A model from a first token to `length` more, each the likeliest. The whole loop is one plan.
 * @param {Builder} g
 * @param {ReturnType<typeof decoderLayers>} layers
 * @param {number} length
 */
export function generator(g, layers, length) {
  const first = g.input({ shape: [1], batchSize: 1, dtype: 'int32' });
  const empty = g.op('broadcast_to', g.constant(0), { shape: [1, length, WIDTH] });
  const blank = g.constant({ data: new Int32Array(length), shape: [1, length] });
  const [text] = g.whileLoop(
    (_text, position) => g.op('less', position, length),
    (text, position, token, keys, values) => {
      const step = decodeStep(g, layers, { token, position, keys, values });
      const next = g.op('argmax', step.logits, { axis: -1 });
      const longer = g.op('slice_update', text, [0, position], next);
      return [longer, g.op('add', position, 1), next, step.keys, step.values];
    },
    [blank, g.constant(0, 'int32'), first, empty, empty],
    { maxIterations: length },
  );
  return g.model({ inputs: first, outputs: text });
}
