import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';

test("a profile's paths tell apart the layers of nested models that reuse a name", async () => {
  const g = await createBuilder();
  function modelOf(name, ...layers) {
    const inputs = g.input({ shape: [2] });
    return g.model({ name, inputs, outputs: layers.reduce((x, layer) => layer(x), inputs) });
  }
  const dense = () => g.layer('Dense', { name: 'dense', units: 2, use_bias: false });
  const [a, b] = ['a', 'b'].map((name) => g.layer(modelOf(name, dense())));
  const model = modelOf('top', a, g.layer(modelOf('outer', b)), dense());
  const products = model.profile([[1, 2]]).filter(({ kernel }) => kernel === 'matmul');
  assert.deepEqual(
    products.map(({ paths }) => paths),
    [[['a', 'dense']], [['outer', 'b', 'dense']], [['dense']]],
  );
});
