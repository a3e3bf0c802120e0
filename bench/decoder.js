// Usage: node decoder.js [REGEX] [THREADS]
// A cached decoder of GPT-2's size, in tokens a second for each encoding of its weights.

import { createBuilder } from '../js/graph.js';
import { ENCODINGS } from './encodings.js';
import { median, short } from './figures.js';
import { liveBytes } from './wasm-memory.js';

/** @typedef {import('../js/graph.js').Builder} Builder */
/** @typedef {import('../js/index.js').SymbolicTensor} Tensor */

const [BLOCKS, WIDTH, HEADS, VOCABULARY, POSITIONS] = [12, 768, 12, 50_257, 1024];
const [CACHED, TOKENS, ROUNDS] = [128, 8, 3];
const HEAD_SHAPE = [HEADS, WIDTH / HEADS];

const [pattern = '', threadCount = 1] = process.argv.slice(2);
const threads = Number(threadCount);

/**
 * One token through one block. It replaces the block's keys and values in `caches`.
 * @param {Builder} g
 * @param {(units: number, activation?: string) => (x: Tensor) => Tensor} dense
 * @param {{x: Tensor, position: Tensor, mask: Tensor, caches: Tensor[]}} state
 */
function block(g, dense, { x, position, mask, caches }) {
  const normalized = g.layer('LayerNormalization')(x);
  const project = () =>
    g.op('reshape', dense(WIDTH)(normalized), { newshape: [1, 1, ...HEAD_SHAPE] });
  const [keys, values] = caches
    .splice(0, 2)
    .map((cache) => g.op('slice_update', cache, [0, position, 0, 0], project()));
  caches.push(keys, values);
  const heads = g.op('dot_product_attention', project(), keys, values, null, mask);
  const mixed = g.op('add', x, dense(WIDTH)(g.op('reshape', heads, { newshape: [1, 1, WIDTH] })));
  const hidden = dense(4 * WIDTH, 'gelu')(g.layer('LayerNormalization')(mixed));
  return g.op('add', mixed, dense(WIDTH)(hidden));
}

/**
 * From one token to the one that is TOKENS later. These fill the end of the cache.
 * @param {object} [options] For the layers with a kernel or a table.
 */
async function decoder(options) {
  const g = await createBuilder({ seed: 1, threads });
  /** @type {Parameters<typeof block>[1]} */
  const dense = (units, activation) => g.layer('Dense', { units, activation, ...options });
  const table = { outputDim: WIDTH, ...options };
  const words = g.layer('ReversibleEmbedding', { inputDim: VOCABULARY, ...table });
  const places = g.layer('Embedding', { inputDim: POSITIONS, ...table });
  const first = g.input({ shape: [1], batchSize: 1, dtype: 'int32' });
  const empty = g.op('broadcast_to', g.constant(0), { shape: [1, CACHED, ...HEAD_SHAPE] });
  const [last] = g.whileLoop(
    (_token, position) => g.op('less', position, CACHED),
    (token, position, ...caches) => {
      const place = g.op('reshape', position, { newshape: [1, 1] });
      const slots = g.constant(Int32Array.from({ length: CACHED }, (_, at) => at));
      const mask = g.op('less_equal', slots, position);
      let x = g.op('add', words(token), places(place));
      for (let at = 0; at < BLOCKS; at++) x = block(g, dense, { x, position, mask, caches });
      const logits = words(g.layer('LayerNormalization')(x), { reverse: true });
      return [g.op('argmax', logits, { axis: -1 }), g.op('add', position, 1), ...caches];
    },
    [first, g.constant(CACHED - TOKENS, 'int32'), ...Array(2 * BLOCKS).fill(empty)],
    { maxIterations: TOKENS },
  );
  const model = g.model({ inputs: first, outputs: last });
  g.dispose();
  return model;
}

for (const [name, make] of Object.entries(ENCODINGS)) {
  if (!new RegExp(pattern).test(name)) continue;
  const before = liveBytes();
  const model = await make(decoder, threads);
  model.predict([[7]]);
  const seconds = Array.from({ length: ROUNDS }, () => {
    const began = performance.now();
    model.predict([[7]]);
    return (performance.now() - began) / 1000;
  });
  const megabytes = (liveBytes() - before) / 1e6;
  console.log(
    `${name}: ${short(TOKENS / median(seconds))} tokens a second, ${short(megabytes)} MB`,
  );
  model.dispose();
}
