// The builder makes every layer of Keras 3 from only the options that Keras requires.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { layerFamilies } from '../layers/catalog.js';
import { requiredBy } from './required-options.js';

const OTHER_FAMILIES = ['Inside keras.applications', 'Keras 1 only', 'Ops and functions'];
/** Inputs, parts of an RNN or a FeatureSpace, and classes that Keras 3 does not have. */
const LEFT_OUT =
  /^InputLayer$|Cells?$|^(CuDNN|Unified|Locally|RandomFourier|RandomHeight|RandomWidth|FeatureSpace|TFD)/;

const classes = [...layerFamilies()]
  .filter(([family]) => !OTHER_FAMILIES.includes(family))
  .flatMap(([, { core, full }]) => [...core, ...full])
  .filter((name) => !LEFT_OUT.test(name));

function sample({ shape, dtype }) {
  const length = shape.reduce((a, b) => a * b);
  const element = (_, at) => (dtype === 'string' ? 'a' : 1 + (at % 3));
  return { data: Array.from({ length }, element), shape: [1, ...shape] };
}

test("every layer builds and runs with Keras's defaults", async () => {
  const g = await createBuilder();
  assert.ok(classes.length > 130);
  for (const name of classes) {
    const { options, inputs } = requiredBy(name);
    const tensors = inputs.map((spec) => g.input(spec));
    const y = g.layer(name, options)(tensors.length > 1 ? tensors : tensors[0]);
    const { shape, data } = g.model({ inputs: tensors, outputs: y }).predict(inputs.map(sample));
    assert.deepEqual(
      shape,
      y.shape.map((size) => size ?? 1),
      name,
    );
    assert.ok(![...data].some(Number.isNaN), name);
  }
});
