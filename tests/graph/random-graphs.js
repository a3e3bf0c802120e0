import { createBuilder } from 'kerasm/graph';
import { randomFrom } from './support.js';

const SHAPE = [4, 4, 3];

/** Each keeps the shape, so that any tensor can feed any of them. */
function stepsFor(g, random, hasOwnLayers) {
  const shared = g.layer('Dense', { units: 3, activation: 'tanh' });
  const inner = g.input({ shape: SHAPE });
  const normalized = g.layer('BatchNormalization')(
    g.layer('Conv2D', { filters: 3, kernelSize: 1 })(inner),
  );
  const nested = g.model({ inputs: inner, outputs: [g.layer('ReLU')(normalized), normalized] });
  const block = g.layer(nested);
  nested.dispose();
  const pad = (x) => g.layer('ZeroPadding2D', { padding: 1 })(x);
  const steps = [
    (x) => shared(x),
    (x) => random.pick(block(x)),
    (x) => g.layer('Dense', { units: 3 })(x),
    (x) => g.layer('Conv2D', { filters: 3, kernelSize: 3, padding: 'same' })(x),
    (x) => g.layer('Conv2D', { filters: 3, kernelSize: 3 })(pad(x)),
    (x) => g.layer('DepthwiseConv2D', { kernelSize: 3, padding: 'same' })(x),
    (x) => g.layer('BatchNormalization')(x),
    (x) => g.layer('ReLU', { maxValue: 6 })(x),
    (x) => g.layer('Activation', { activation: random.pick(['sigmoid', 'silu', 'tanh']) })(x),
    (x) => g.layer('Permute', { dims: [2, 1, 3] })(x),
    (x) => g.layer('Reshape', { targetShape: SHAPE })(g.layer('Flatten')(x)),
    (x, y) => g.layer('Add')([x, y]),
    (x, y) => g.layer('Multiply')([g.op('tanh', x), y]),
    (x, y) => g.layer('Dense', { units: 3 })(g.layer('Concatenate')([x, y])),
    (x, y) => g.op('subtract', g.op('multiply', x, 0.5), y),
    (x) => g.op('stop_gradient', x),
  ];
  const ownSteps = [
    (x, y) => g.layer('Identity')(x, { after: [y] }),
    (x, y) =>
      g.cond(
        g.op('greater', g.op('sum', y), 0),
        () => shared(x),
        () => g.op('negative', y),
      ),
  ];
  return hasOwnLayers ? [...steps, ...ownSteps] : steps;
}

/** A seeded model, and inputs for it. With `forKeras`, it has only what Keras can load. */
export async function randomModel(seed, { forKeras = false } = {}) {
  const random = randomFrom(seed);
  const g = await createBuilder({ seed });
  const steps = stepsFor(g, random, !forKeras);
  const inputs = [g.input({ shape: SHAPE }), g.input({ shape: SHAPE })];
  const tensors = [...inputs, g.layer('Add')(inputs)];
  const recent = () => (random() < 0.6 ? tensors.at(-1) : random.pick(tensors));
  for (let count = 4 + random.below(16); count--; )
    tensors.push(random.pick(steps)(recent(), random.pick(tensors)));
  const model = g.model({
    inputs,
    outputs: [tensors.at(-1), random.pick(tensors.slice(2)), tensors[2]],
  });
  g.dispose();
  const variance = (data) => data.map((value) => value + 1.5);
  model.setWeights(
    model.getWeights().map(({ path, shape }) => {
      const { data } = random.tensor(shape);
      return path.endsWith('variance') ? variance(data) : data.map((value) => value / 2);
    }),
  );
  const batch = 1 + random.below(3);
  return { model, random, x: inputs.map(() => random.tensor([batch, ...SHAPE])) };
}
