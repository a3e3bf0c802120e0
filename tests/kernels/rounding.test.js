// Winograd's convolution lets rounding out of its window, so it is left out where that would show.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { randomSource } from './trials.js';

const [SIDE, CHANNELS] = [16, 16];
const SHAPE = [SIDE, SIDE, CHANNELS];

const convolution = (g, kernelSize) =>
  g.layer('Conv2D', { filters: CHANNELS, kernelSize, padding: 'same', name: `by_${kernelSize}` });
const hidden = (g, x) => convolution(g, 3)(convolution(g, 1)(x));

async function built(build) {
  const g = await createBuilder({ seed: 1 });
  const inputs = g.input({ shape: SHAPE });
  const model = g.model({ inputs, outputs: build(g, inputs) });
  g.dispose();
  return model;
}

/** Whether one large pixel changes any output that is more than a pixel away from it. */
function leaks(model) {
  const image = randomSource(1).tensor(1, ...SHAPE);
  image.data.fill(0, 4 * SIDE * CHANNELS, 9 * SIDE * CHANNELS);
  const before = model.predict(image).data;
  image.data[(5 * SIDE + 5) * CHANNELS] = 1e6;
  const after = model.predict(image).data;
  model.dispose();
  assert.notDeepEqual(after, before);
  return after.some((value, at) => {
    const pixel = Math.floor(at / (after.length / SIDE / SIDE));
    const distance = Math.max(Math.abs(Math.floor(pixel / SIDE) - 5), Math.abs((pixel % SIDE) - 5));
    return distance > 1 && value !== before[at];
  });
}

const BEFORE = {
  nothing: (_, x) => x,
  reshapes: (g, x) => g.layer('Reshape', { targetShape: SHAPE })(g.layer('Flatten')(x)),
  padding: (g, x) => g.layer('Cropping2D', { cropping: 1 })(g.layer('ZeroPadding2D')(x)),
  scaling: (g, x) => g.layer('BatchNormalization')(g.layer('Rescaling', { scale: 0.5 })(x)),
  joining: (g, x) => g.layer('Concatenate')([convolution(g, 1)(x), x]),
  'a shortcut': (g, x) => g.layer('Add')([convolution(g, 1)(x), x]),
};
for (const [name, build] of Object.entries(BEFORE)) {
  test(`a convolution of the input after ${name} keeps rounding in its window`, async () => {
    assert(!leaks(await built((g, x) => convolution(g, 3)(build(g, x)))));
  });
}

const AFTER = {
  'a comparison': (g, x) => g.op('greater', x, 0),
  sign: (g, x) => g.op('sign', x),
  floor: (g, x) => g.op('floor', x),
  'a cast': (g, x) => g.op('cast', x, { dtype: 'bool' }),
  argmax: (g, x) => g.op('argmax', x, { axis: -1 }),
  'a divisor': (g, x) => g.op('divide', 1, g.op('add', g.op('abs', x), 1e-7)),
  'a root': (g, x) => g.op('sqrt', g.layer('ReLU')(x)),
  LayerNormalization: (g, x) => g.layer('LayerNormalization')(g.layer('ReLU')(x)),
  UnitNormalization: (g, x) => g.layer('UnitNormalization')(x),
};
for (const [name, build] of Object.entries(AFTER)) {
  test(`a convolution that feeds ${name} keeps rounding in its window`, async () => {
    assert(!leaks(await built((g, x) => build(g, hidden(g, x)))));
  });
}

test('any other hidden convolution is fast, unless the model is exact', async () => {
  const model = await built((g, x) => g.op('divide', hidden(g, x), 2));
  const load = () => loadModel(model.toJSON(), { weights: model.getWeights(), exact: true });
  const [exact, parent] = [await load(), await load()];
  assert(leaks(model));
  assert(!leaks(exact));
  assert(!leaks(parent.subModel({ outputs: 'by_3' })));
  parent.dispose();
});
