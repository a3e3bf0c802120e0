// What the page can ask of the worker. A `path` lists positions, down through nested models.
import { loadModel } from 'kerasm';
import { givesProbabilities, structureOfLayers } from './describe.js';
import { pictureSeen, shapeOf, toTensor } from './feeds.js';
import { layOut } from './layout.js';
import { loadNotingFiles } from './load.js';
import { structureOfGraph } from './ops.js';
import { overviewOf } from './overview.js';
import { medianSteps, renamedSteps, timesOf } from './times.js';

/** @typedef {import('kerasm').Model} Model */
/** @typedef {import('./describe.js').Call} Call */
/** @typedef {{name: string, isProbability: boolean}} Caption */
/** @typedef {import('kerasm').Tensor & Caption} Shown */
/** @typedef {Awaited<ReturnType<typeof load>>} Overview */

const LEAST_ROUND_MS = 100;

/** @type {Model} */
let model;
/** @type {Model} The same with flat lists of inputs and outputs, however it nests them. */
let flat;
/** @type {import('./describe.js').Structure} */
let structure;
/** @type {import('./describe.js').LayerInfo[]} */
let layers;
/** @type {Caption[]} */
let captions;
/** The variables that a graph assigns to, as they were loaded. @type {import('kerasm').Weight[]} */
let graphStates;
/** @type {any[]} */
let lastInputs;
let lastShapes = '';
/** The sub-model that ends at the chosen layer. @type {{call: Call, model: Model} | undefined} */
let tap;
/** The profiles since measuring began. @type {import('./times.js').Step[][]} */
let rounds = [];

/** @param {number[]} path */
const layersAt = (path) => path.reduce((outer, at) => outer[at].layers ?? [], layers);

/** @param {number[]} path @returns {Call[]} The call at each step of it. */
function callsAlong(path) {
  let level = structure.calls;
  return path.map((at) => {
    const call = level[at];
    level = call.inner ?? [];
    return call;
  });
}

/** @param {Model} whole */
const flattened = (whole) => whole.subModel({ inputs: whole.inputs, outputs: whole.outputs });

/** Each run stands alone, or looking at a layer would advance a stateful model. @param {Model} cut */
function reset(cut) {
  if (!cut.isGraph) cut.resetStates();
  else if (graphStates.length) model.setStates(graphStates);
}

/** @param {Model} cut @param {Caption[]} named @returns {Shown[]} */
function run(cut, named) {
  reset(cut);
  return [...cut.predict(lastInputs)].map((tensor, at) => ({ ...tensor, ...named[at] }));
}

/**
 * @param {string | File[]} source
 * @param {import('kerasm').LoadOptions} options
 * @param {Parameters<typeof loadNotingFiles>[2]} [onProgress]
 */
export async function load(source, options, onProgress) {
  const start = performance.now();
  const { loaded, filesRead } = await loadNotingFiles(source, options, onProgress);
  const loadMs = performance.now() - start;
  model = loaded;
  graphStates = model.isGraph ? model.getStates() : [];
  flat = flattened(model);
  structure = model.isGraph ? structureOfGraph(model) : structureOfLayers(model);
  captions = model.outputs.map((tensor) => ({
    name: tensor.name,
    isProbability: givesProbabilities(structure.makerOf(tensor)),
  }));
  const overview = overviewOf(model, structure);
  layers = overview.layers;
  return { ...overview, loadMs, filesRead };
}

/** @param {number[]} path @param {number} centre */
export const layout = (path, centre) => layOut(layersAt(path), centre);

/** @param {import('../inputs/editor.js').Feed[]} feeds */
export async function predict(feeds) {
  lastInputs = await Promise.all(feeds.map(toTensor));
  const shapes = lastInputs.map(shapeOf);
  const isNewShape = JSON.stringify(shapes) !== lastShapes;
  lastShapes = ''; // until these inputs have run
  // The first run at a shape also plans it, which would spoil the time.
  if (isNewShape) {
    run(flat, captions);
    rounds = [];
  }
  const start = performance.now();
  const outputs = run(flat, captions);
  const ms = performance.now() - start;
  lastShapes = JSON.stringify(shapes);
  const picture = outputs.some(({ shape }) => shape.length > 2)
    ? await pictureSeen(feeds)
    : undefined;
  for (const { value } of feeds) value.close?.();
  return { outputs, ms, isNewShape, picture, rows: shapes[0]?.[0] ?? 1 };
}

/** A layer's outputs for the last inputs. @param {number[]} path */
export function activations(path) {
  const call = callsAlong(path)[path.length - 1];
  const { outputs } = call.node;
  if (tap?.call !== call) {
    const cut = model.subModel({ inputs: model.inputs, outputs });
    tap?.model.dispose();
    tap = { call, model: cut };
  }
  const isProbability = givesProbabilities(call);
  const nameOf = (/** @type {number} */ at) =>
    outputs.length > 1 ? `Output ${at + 1}` : 'Activations';
  return run(
    tap.model,
    outputs.map((_, at) => ({ name: nameOf(at), isProbability })),
  );
}

/** Profiles the last inputs once more. @param {boolean} isFirst Whether to forget earlier rounds. */
export function measure(isFirst) {
  // A model with state or randomness is profiled for only one run a call.
  const start = performance.now();
  /** @type {import('./times.js').Step[][]} */
  const runs = [];
  do {
    reset(flat);
    runs.push(flat.profile(lastInputs));
  } while (performance.now() - start < LEAST_ROUND_MS);
  const mean = runs[0].map((step, at) => ({
    ...step,
    milliseconds:
      runs.reduce((sum, steps) => sum + (steps[at]?.milliseconds ?? 0), 0) / runs.length,
  }));
  rounds = isFirst ? [mean] : [...rounds, mean];
}

/** @param {number[]} path */
export function times(path) {
  const around = callsAlong(path).map(({ name }) => name);
  if (!rounds.length) return [];
  const [steps, { shownAs }] = [medianSteps(rounds), structure];
  return timesOf(layersAt(path), around, shownAs ? renamedSteps(steps, shownAs) : steps);
}

/**
 * The model as a `.keras` file, with what that file and the model predict for the last inputs.
 * @param {'float32' | 'float16' | 'int8'} precision
 * @param {import('kerasm').LoadOptions} options Those that it was loaded with.
 */
export async function save(precision, { python }) {
  const bytes = await model.save({ precision });
  if (!lastShapes) return { bytes };
  const copy = await loadModel(bytes, { python });
  const flatCopy = flattened(copy);
  try {
    return { bytes, before: run(flat, captions), after: run(flatCopy, captions) };
  } finally {
    flatCopy.dispose();
    copy.dispose();
  }
}
