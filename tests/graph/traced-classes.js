// The classes of tests/fixtures/generate/traced.py, in JavaScript.

export class TokensAndPositions {
  constructor(g, { length, words, width }) {
    this.token_emb = g.layer('Embedding', { inputDim: words, outputDim: width });
    this.pos_emb = g.layer('Embedding', { inputDim: length, outputDim: width });
  }

  trace(g, x) {
    return g.op('add', this.token_emb(x), this.pos_emb(g.op('arange', x.shape.at(-1))));
  }

  computeMask(g, x) {
    return g.op('notEqual', x, 0);
  }
}

export class TransformerBlock {
  supportsMasking = true;

  constructor(g, { width, heads, hidden }) {
    this.att = g.layer('MultiHeadAttention', { numHeads: heads, keyDim: width });
    this.ffn = g.layer('Sequential', {
      layers: [
        g.layer('Dense', { units: hidden, activation: 'relu' }),
        g.layer('Dense', { units: width }),
      ],
    });
    this.layernorm1 = g.layer('LayerNormalization', { epsilon: 1e-6 });
    this.layernorm2 = g.layer('LayerNormalization', { epsilon: 1e-6 });
    this.dropout = g.layer('Dropout', { rate: 0.1 });
  }

  trace(g, x, { training }) {
    const y = this.layernorm1(g.op('add', x, this.dropout(this.att(x, x), { training })));
    return this.layernorm2(g.op('add', y, this.ffn(y)));
  }
}

export class MaskedSum {
  build(g, shape) {
    this.gain = g.weight({ name: 'gain', shape: [shape.at(-1)] });
    this.offset = g.weight({ name: 'offset', shape: [shape.at(-1)] });
  }

  trace(g, x, { mask }) {
    const kept = g.op('multiply', x, g.op('expandDims', g.op('cast', mask, 'float32'), -1));
    return g.op('add', g.op('multiply', g.op('sum', kept, { axis: 1 }), this.gain), this.offset);
  }
}

class Residual {
  constructor(g, { width }) {
    this.dense = g.layer('Dense', { units: width, activation: 'tanh' });
    this.norm = g.layer('BatchNormalization');
  }

  trace(g, x) {
    return g.op('add', x, this.norm(this.dense(x)));
  }
}

export class Net {
  constructor(g, { width, depth }) {
    this.stem = g.layer('Dense', { units: width, name: 'stem' });
    this.blocks = Array.from({ length: depth }, () => g.layer(Residual, { width }));
    this.head = g.layer('Dense', { units: 2, name: 'head' });
  }

  trace(g, x, { training }) {
    const features = this.blocks.reduce((y, block) => block(y), this.stem(x));
    return g.op('multiply', this.head(features), training ? 2 : 1);
  }
}
