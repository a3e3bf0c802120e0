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

/** Where Keras 3 keeps the operations that are not in its numpy module. */
const OPERATION_MODULES = {
  nn: `relu relu6 sigmoid softplus softsign silu log_sigmoid leaky_relu hard_sigmoid hard_silu elu selu
    gelu celu glu tanh_shrink hard_tanh hard_shrink soft_shrink squareplus softmax log_softmax one_hot
    multi_hot moments normalize max_pool average_pool conv depthwise_conv`,
  math: 'top_k in_top_k logsumexp rsqrt erf erfinv segment_sum segment_max',
  core: 'cast slice slice_update stop_gradient unstack scatter scatter_update',
  linalg: 'norm',
};

/**
 * @param {string} name As in `keras.ops`, in either case.
 * @param {Record<string, any>} config
 */
export function operationEntry(name, config) {
  if (typeof name !== 'string') badArgument("An op needs its name first, as in op('add', a, b).");
  const snake = snakeCase(name);
  const [module = 'numpy'] =
    Object.entries(OPERATION_MODULES).find(([, names]) => names.split(/\s+/).includes(snake)) ?? [];
  const className = snake.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
  return {
    module: `keras.src.ops.${module}`,
    class_name: className,
    registered_name: className,
    config,
  };
}
