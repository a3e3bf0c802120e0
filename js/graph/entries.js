// From what the caller writes to what Keras's configs hold.
import { handles } from '../model/owner.js';
import { badArgument, isTensor, mapNested } from '../model/structures.js';

/** @param {string} name */
export const snakeCase = (name) =>
  name
    .replace(/(.)([A-Z][a-z]+)/g, '$1_$2')
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase();

/** @param {Record<string, any>} options */
export const withSnakeKeys = (options) =>
  Object.fromEntries(Object.entries(options).map(([key, value]) => [snakeCase(key), value]));

/** @param {any} value */
export const isOptions = (value) =>
  value?.constructor === Object && !handles.has(value) && !isTensor(value) && !value.class_name;

/**
 * Parts a call's inputs from its keywords. Attention takes its tensors one by one or as a list, and
 * they are saved in the one form that Keras accepts for the class.
 * @param {string | undefined} className
 * @param {any[]} given
 * @returns {[any[], Record<string, any> | undefined]}
 */
export function callArguments(className = '', [first, ...rest]) {
  const keywords = rest.at(-1) == null || isOptions(rest.at(-1)) ? rest.pop() : undefined;
  const tensors = [first, ...rest].flat();
  if (/^(MultiHead|Group(ed)?Query)Attention$/.test(className)) return [tensors, keywords];
  if (/^(Additive)?Attention$/.test(className)) return [[tensors], keywords];
  if (rest.length)
    badArgument('A layer takes its inputs as one argument, as in layer([a, b], keywords).');
  return [[first], keywords];
}

/** The form in which src/base/json-text.c reads a number that JSON cannot hold. */
function spelled(/** @type {number | bigint} */ number) {
  const dtype = typeof number === 'bigint' ? 'int64' : 'float64';
  return { class_name: '__numpy__', config: { value: String(number), dtype, spelled: true } };
}

/** @param {any[]} values @param {number[]} shape @returns {any} */
function nest(values, [size, ...rest]) {
  if (size === undefined) return values[0];
  const step = values.length / size;
  return Array.from({ length: size }, (_, at) =>
    nest(values.slice(at * step, (at + 1) * step), rest),
  );
}

/** @param {any} data */
function dtypeOf(data) {
  if (!ArrayBuffer.isView(data)) return typeof data[0] === 'string' ? 'string' : 'float32';
  const name = data.constructor.name.replace(/Big|Clamped|Array/g, '').toLowerCase();
  return name.startsWith('float') ? 'float32' : name;
}

/** @param {any} value @param {string} dtype */
export const tensorConfig = (value, dtype) => ({
  class_name: '__tensor__',
  config: { value, dtype },
});

/**
 * A value as JSON, with arrays of data as Keras's constants.
 * @param {any} value
 * @param {(part: object) => any} convertPart For a tensor or a layer.
 * @returns {any}
 */
export function toConfig(value, convertPart) {
  return mapNested(value, (item) => {
    if (handles.has(item)) return convertPart(item);
    if (typeof item === 'bigint') return spelled(item);
    if (typeof item === 'number' && !Number.isFinite(item)) return spelled(item);
    if (typeof item === 'function')
      badArgument('A function must be wrapped with layer(), or named in customObjects.');
    if (!ArrayBuffer.isView(item) && !isTensor(item)) return undefined;
    const { data = item, shape = [item.length], dtype = dtypeOf(data) } = item;
    if (
      data.length !== shape.reduce((/** @type {number} */ a, /** @type {number} */ b) => a * b, 1)
    ) {
      badArgument(`A constant of shape [${shape}] cannot have ${data.length} values.`);
    }
    return tensorConfig(nest(toConfig([...data], convertPart), shape), dtype);
  });
}
