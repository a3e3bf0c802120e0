// What the page is told about a model once it has loaded.
import { asPicture } from '../inputs/shapes.js';
import { callsAfter, describe } from './describe.js';
import { inferRange } from './range.js';

/** @typedef {import('kerasm').Model} Model */
/** @typedef {import('./describe.js').Structure} Structure */

/** Whether `predict` gives a tensor, and not a list or an object of them. @param {Model} model */
function hasBareOutput(model) {
  if (model.isGraph) return model.outputs.length === 1;
  try {
    const shapes = Object.fromEntries(model.inputs.map(({ name, shape }) => [name, shape]));
    const found = model.computeOutputShape(shapes);
    return Array.isArray(found) && !found.some((item) => item instanceof Object);
  } catch {
    return false;
  }
}

/** @param {Model} model */
function isChannelsFirst(model) {
  try {
    return JSON.stringify(model).includes('"data_format":"channels_first"');
  } catch {
    // A graph has no config, nor has some model that Python put together.
    return model.inputs.some((input) => asPicture(input)?.dataFormat === 'channels_first');
  }
}

/** @param {Model} model @param {Structure} structure */
export function overviewOf(model, { calls, makerOf }) {
  const inputs = model.inputs.map((input) => {
    const spec = { ...input, shape: input.unknownRank ? [null, null] : input.shape };
    const picture = asPicture(spec);
    return {
      ...spec,
      range: picture && inferRange(model, [...callsAfter(calls, makerOf(input))], input, picture),
    };
  });
  return {
    name: model.name,
    isGraph: model.isGraph,
    inputs,
    layers: describe(calls),
    layerCount: (model.isGraph ? calls : model.layers).length,
    parameters: model.countParams(),
    channelsFirst: isChannelsFirst(model),
    hasBareOutput: hasBareOutput(model),
  };
}
