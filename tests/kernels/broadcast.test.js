// Element-wise expressions, with each operand broadcast along any of four axes.
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { floats, randomFrom } from '../graph/support.js';
import { assertClose } from '../support/cases.js';

const SIZES = [1, 2, 3, 4, 7, 33, 150];

/** The element of `tensor` that broadcasts to position `at` of `shape`. */
function elementFor(tensor, shape, at) {
  let [rest, offset, stride] = [at, 0, 1];
  for (let axis = shape.length - 1; axis >= 0; axis--) {
    offset += ((rest % shape[axis]) % tensor.shape[axis]) * stride;
    stride *= tensor.shape[axis];
    rest = Math.floor(rest / shape[axis]);
  }
  return tensor.data[offset];
}

for (const threads of [1, 2]) {
  test(`broadcast operands equal plain loops on ${threads} threads`, async () => {
    const random = randomFrom(threads);
    const g = await createBuilder({ threads });
    for (let trial = 0; trial < 200; trial++) {
      const shape = Array.from({ length: 4 }, () => random.pick(SIZES));
      const length = shape.reduce((product, size) => product * size);
      if (length > 100_000) continue;
      const shapes = [shape, ...[0, 1].map(() => shape.map((size) => random.pick([1, size])))];
      const given = shapes.map(random.tensor);
      const [a, b, c] = shapes.map((sizes) => g.input({ shape: sizes.slice(1) }));
      const outputs = g.op(
        'where',
        g.op('less', b, c),
        g.op('multiply', a, b),
        g.op('subtract', c, a),
      );
      const expected = Array.from({ length }, (_, at) => {
        const [x, y, z] = given.map((tensor) => elementFor(tensor, shape, at));
        return y < z ? x * y : z - x;
      });
      const model = g.model({ inputs: [a, b, c], outputs });
      assertClose(model.predict(given), floats(shape, expected), 1e-6, JSON.stringify(shapes));
      model.dispose();
    }
    g.dispose();
  });
}
