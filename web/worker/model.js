// What the page can ask of the worker. A `path` lists positions, down through nested models.
import { loadModel } from 'kerasm';
import { nodesOf } from 'kerasm/graph';
import { describe } from './describe.js';
import { layOut } from './layout.js';
import { timesOf } from './times.js';

/** @typedef {import('kerasm').Model} Model */
/** @typedef {import('kerasm').Tensor & {name: string}} Shown */
/** @typedef {Awaited<ReturnType<typeof load>>} Overview */

/** @type {Model} The loaded model with flat lists of inputs and outputs, however it nests them. */
let flat;
/** @type {Model} */
let model;
/** @type {import('./describe.js').LayerInfo[]} */
let layers;
/** @type {any[]} */
let lastInputs;
let lastShapes = '';
/** The sub-model that ends at the chosen layer. @type {{key: string, model: Model} | undefined} */
let tap;

/** @param {number[]} path */
const layersAt = (path) => path.reduce((outer, at) => outer[at].layers ?? [], layers);

/** @param {Model} cut @param {{name: string}[]} named @returns {Shown[]} */
function run(cut, named) {
  // Each run stands alone, or looking at a layer would advance a stateful model.
  cut.resetStates();
  return [...cut.predict(lastInputs)].map((tensor, at) => ({ ...tensor, name: named[at].name }));
}

function isChannelsFirst() {
  try {
    return JSON.stringify(model).includes('"data_format":"channels_first"');
  } catch {
    return false; // a model that Python put together may have no config
  }
}

/** @param {string | File[]} source @param {import('kerasm').LoadOptions} options */
export async function load(source, options) {
  const start = performance.now();
  model = await loadModel(source, options);
  const loadMs = performance.now() - start;
  flat = model.subModel({ inputs: model.inputs, outputs: model.outputs });
  layers = describe(model, nodesOf(model));
  return {
    name: model.name,
    inputs: model.inputs,
    layers,
    layerCount: model.layers.length,
    parameters: model.countParams(),
    loadMs,
    channelsFirst: isChannelsFirst(),
  };
}

/** @param {number[]} path */
export const layout = (path) => layOut(layersAt(path));

/** @param {any[]} inputs */
export function predict(inputs) {
  lastInputs = inputs;
  const shapes = JSON.stringify(inputs.map(({ shape }) => shape));
  const isNewShape = shapes !== lastShapes;
  // The first run at a shape also plans it, which would spoil the time.
  if (isNewShape) run(flat, model.outputs);
  lastShapes = shapes;
  const start = performance.now();
  const outputs = run(flat, model.outputs);
  return { outputs, ms: performance.now() - start, isNewShape };
}

/** A layer's outputs for the last inputs. @param {number[]} path */
export function activations([first, ...rest]) {
  const { outputs } = rest.reduce((outer, at) => nodesOf(outer)[at], nodesOf(model)[first]);
  const key = String([first, ...rest]);
  if (tap?.key !== key) {
    const cut = model.subModel({ inputs: model.inputs, outputs });
    tap?.model.dispose();
    tap = { key, model: cut };
  }
  const named = outputs.map((_, at) => ({
    name: outputs.length > 1 ? `Output ${at + 1}` : 'Activations',
  }));
  return run(tap.model, named);
}

/** @param {number[]} path */
export const times = (path) => timesOf(layersAt(path), flat.profile(lastInputs));
