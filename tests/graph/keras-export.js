// Usage: node keras-export.js OUT CASES...
// Writes loaded, cut and built models for keras_check.py, each with an input and what we predict.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { loadModel } from 'kerasm';
import { createBuilder } from 'kerasm/graph';
import { CASES, readCase } from '../support/cases.js';
import { randomModel } from './random-graphs.js';
import { randomFrom } from './support.js';

const [out, ...folders] = process.argv.slice(2);
rmSync(out, { recursive: true, force: true });
mkdirSync(out, { recursive: true });

const asText = (_, value) => (ArrayBuffer.isView(value) ? Array.from(value, String) : value);

/** What we predict from the model's file in each precision; Keras must refuse int8. */
async function writeFiles(stem, model, inputs) {
  const outputs = {};
  const sizes = new Set();
  for (const precision of ['float32', 'float16', 'int8']) {
    const file = await model.save({ precision });
    if (precision === 'float16' && sizes.has(file.length)) continue; // no weight is large enough
    sizes.add(file.length);
    writeFileSync(`${stem}.${precision}.keras`, file);
    const copy = precision === 'float32' ? model : await loadModel(file);
    copy.resetStates();
    outputs[precision] = copy.predict(inputs);
  }
  return outputs;
}

async function write(name, major, model, inputs, { filesOnly } = {}) {
  const stem = join(out, `${name}.k${major}`);
  const json = filesOnly ? {} : { model: model.toJSON(), weights: model.getWeights() };
  const record = { ...json, inputs, outputs: await writeFiles(stem, model, inputs) };
  writeFileSync(`${stem}.json`, JSON.stringify(record, asText));
}

/** One layer from inside each nested model, however deep. */
const innerLayers = (model) =>
  model.layers
    .filter((layer) => layer.layers)
    .flatMap((nested) => [nested.layers.at(-2) ?? nested.layers[0], ...innerLayers(nested)]);

async function writeWrapped(name, base, inputs) {
  const g = await createBuilder();
  const [{ shape, dtype }] = base.inputs;
  const x = g.input({ shape: shape.slice(1), batchSize: shape[0], dtype });
  const [features] = [g.layer(base)(x)].flat();
  const model = g.model({ inputs: x, outputs: g.layer('Dense', { units: 2 })(features) });
  try {
    await write(name, 3, model, inputs);
  } catch (error) {
    if (error.code !== 'unsupported') throw error;
    console.log(`refused ${name}: ${error.message}`);
  }
}

async function writeCase(folder, name, { filesOnly } = {}) {
  const { paths, runs, savedBy } = readCase(relative(CASES, join(folder, name)));
  const [{ inputs, outputs }] = runs;
  const major = / (\d)\./.exec(savedBy)[1];
  const model = await loadModel(paths.findLast((path) => !path.endsWith('.json')));
  await write(`loaded-${name}`, major, model, inputs, { filesOnly });
  if (filesOnly || model.inputs.length > 1) return;
  const taps = [...innerLayers(model), model.layers.at(-2) ?? model.layers[0]].map(
    (layer) => layer.outputs[0],
  );
  await write(
    `cut-${name}`,
    major,
    model.subModel({ outputs: [...taps, model.outputs[0]] }),
    inputs,
  );
  if (outputs.shape?.length > 1) await writeWrapped(`wrapped-${name}`, model, inputs);
}

async function writeLayersAndOps() {
  const g = await createBuilder();
  const x = g.input({ shape: [3, 4] });
  const steps = g.layer('TimeDistributed', { layer: g.layer('Dense', { units: 4 }) })(x);
  const both = g.layer('Bidirectional', { layer: g.layer('LSTM', { units: 2 }) })(steps);
  const outputs = {
    state: g.layer('GRU', { units: 4 })(x, { initialState: both }),
    attended: g.layer('MultiHeadAttention', { numHeads: 2, keyDim: 2 })(x, { value: steps }),
    joined: g.op('concatenate', [g.op('softmax', x, { axis: 1 }), g.op('relu', x)], { axis: -1 }),
    scaled: g.op('multiply', g.op('sum', x, { axis: 1 }), Float32Array.of(1, 2, 3, 4)),
    whole: g.op('cast', g.op('clip', x, { xMin: -3, xMax: 0.5 }), { dtype: 'int32' }),
    turned: g.op('transpose', g.op('rsqrt', g.op('exp', x)), { axes: [0, 2, 1] }),
  };
  await write(
    'built-layers-and-ops',
    3,
    g.model({ inputs: x, outputs }),
    randomFrom(1).tensor([2, 3, 4]),
  );
}

for (const folder of folders) for (const name of readdirSync(folder)) await writeCase(folder, name);
// JSON cannot give Keras all of these vocabularies.
const lookups = join(CASES, 'preprocessing');
for (const name of readdirSync(lookups).filter((name) => /lookups|^text/.test(name)))
  await writeCase(lookups, name, { filesOnly: true });
await writeLayersAndOps();
for (let seed = 0; seed < 12; seed++) {
  const { model, x } = await randomModel(seed, { forKeras: true });
  await write(`built-${seed}`, 3, model, x);
}
