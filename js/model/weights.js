import { KerasmError } from '../engine/errors.js';
import { hostRefusal } from '../engine/refusals.js';
import { arrayType, sizeOf, toTyped, viewOf } from './arrays.js';
import { quote } from './structures.js';

/** @typedef {import('./owner.js').Owner} Owner */
/** @typedef {import('../engine/dtypes.js').Tensor & {path: string}} Weight */

/** @typedef {ArrayLike<any> | {data: ArrayLike<any>, shape?: number[]}} WeightValue A tensor, a typed array or nested arrays. */

/** @typedef {'weight' | 'state'} Kind A recurrent layer's state is a weight that no file holds. */

/**
 * @param {Owner} owner
 * @param {number} layer 0 for the whole model.
 * @param {Kind} [kind]
 * @returns {(Omit<Weight, 'data'> & {id: number, trainable: number})[]}
 */
export const listWeights = (owner, layer, kind = 'weight') =>
  owner.ask(`km_model_list_${kind}s`, layer);

/** @param {{shape: number[]}[]} weights */
export const countOf = (weights) => weights.reduce((sum, { shape }) => sum + sizeOf(shape), 0);

/**
 * @param {Owner} owner
 * @param {number} layer
 * @param {Kind} [kind]
 * @returns {Weight[]}
 */
export function getWeights(owner, layer, kind) {
  const { engine } = owner;
  return listWeights(owner, layer, kind).map(({ id, path, shape, dtype }) => {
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
 * @param {Kind} [kind]
 */
export function setWeights(owner, layer, values, kind = 'weight') {
  const { engine, handle, host } = owner;
  const weights = listWeights(owner, layer, kind);
  if (!Array.isArray(values) || values.length !== weights.length) {
    badWeights(
      `Expected a list of ${weights.length} ${kind}s, and was given ${values?.length ?? 'none'}.`,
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
      badWeights(`The ${kind} ${quote(path)} has the shape [${shape}], and was given ${found}.`);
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
