import { KerasmError } from '../engine/errors.js';
import { hostRefusal } from '../engine/refusals.js';
import { arrayType, sizeOf, toTyped, viewOf } from './arrays.js';
import { quote } from './structures.js';

/** @typedef {import('./owner.js').Owner} Owner */
/** @typedef {import('../engine/dtypes.js').Tensor & {path: string}} Weight */

/** @typedef {ArrayLike<any> | {data: ArrayLike<any>, shape?: number[]}} WeightValue A tensor, a typed array or nested arrays. */

/**
 * @param {Owner} owner
 * @param {number} layer 0 for the whole model.
 * @returns {(Omit<Weight, 'data'> & {id: number, trainable: number})[]}
 */
export const listWeights = (owner, layer) => owner.ask('km_model_list_weights', layer);

/** @param {{shape: number[]}[]} weights */
export const countOf = (weights) => weights.reduce((sum, { shape }) => sum + sizeOf(shape), 0);

/**
 * @param {Owner} owner
 * @param {number} layer
 * @returns {Weight[]}
 */
export function getWeights(owner, layer) {
  const { engine } = owner;
  return listWeights(owner, layer).map(({ id, path, shape, dtype }) => {
    const address = engine.call(
      'km_host_allocate',
      sizeOf(shape) * arrayType(dtype).BYTES_PER_ELEMENT,
    );
    try {
      owner.call('km_model_read_weight', id, address);
      return { path, data: viewOf(engine, address, { shape, dtype }).slice(), shape, dtype };
    } catch (cause) {
      throw hostRefusal(cause, `a weight of shape [${shape}]`);
    } finally {
      engine.exports.km_free(address);
    }
  });
}

/** @param {string} message @returns {never} */
function badWeights(message) {
  throw new KerasmError('bad-weights', message);
}

/** The shape of nested arrays, going by their first items. @param {any} value @returns {number[]} */
export const nestedShape = (value) =>
  Array.isArray(value) ? [value.length, ...nestedShape(value[0])] : [];

/**
 * Checks them all before it writes any.
 * @param {Owner} owner
 * @param {number} layer
 * @param {WeightValue[]} values
 */
export function setWeights(owner, layer, values) {
  const { engine, handle, host } = owner;
  const weights = listWeights(owner, layer);
  if (!Array.isArray(values) || values.length !== weights.length) {
    badWeights(
      `Expected a list of ${weights.length} weights, and was given ${values?.length ?? 'none'}.`,
    );
  }
  const arrays = weights.map(({ path, shape, dtype }, at) => {
    const value = /** @type {any} */ (values[at]);
    const data = toTyped(value?.data ?? value, dtype);
    const given = value?.shape ?? (Array.isArray(value?.[0]) ? nestedShape(value) : shape);
    if (data?.length !== sizeOf(shape) || `${given}` !== `${shape}`) {
      const found = data
        ? `${data.length} values${given === shape ? '' : ` of shape [${given}]`}`
        : 'no numbers';
      badWeights(`The weight ${quote(path)} has the shape [${shape}], and was given ${found}.`);
    }
    return host?.depth ? data.slice() : data;
  });
  owner.whenIdle(() => {
    weights.forEach((weight, at) => {
      viewOf(engine, engine.call('km_model_write_weight', handle, weight.id), weight).set(
        arrays[at],
      );
    });
  });
}
