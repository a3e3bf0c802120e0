// Reading a command's options, and loading the model that they describe.
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { loadModel } from '../index.js';
import { COMMANDS } from './help.js';
import { Progress, quote, shapeText, usageError } from './terminal.js';

/** @typedef {Record<string, any>} Flags */
/** @typedef {import('../index.js').Model} Model */

/**
 * @param {string} command
 * @param {string[]} args
 * @returns {{values: Flags, positionals: string[]}}
 */
export function parseFlags(command, args) {
  const options = Object.entries(COMMANDS[command].options).map(([name, [value, , short]]) => [
    name,
    {
      type: value ? 'string' : 'boolean',
      multiple: value.endsWith('...'),
      ...(short && { short }),
    },
  ]);
  try {
    return parseArgs({ args, options: Object.fromEntries(options), allowPositionals: true });
  } catch (error) {
    throw usageError(`${/** @type {Error} */ (error).message.split(/\.\s/)[0]}.`);
  }
}

/**
 * @param {string} name
 * @param {string} text
 */
export function toCount(name, text) {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw usageError(`--${name} takes a whole number of at least 1, not ${quote(text)}.`);
}

/**
 * @param {Flags} flags
 * @param {string} name
 * @param {string[]} choices
 * @returns {string | undefined}
 */
export function choiceOf(flags, name, choices) {
  if (flags[name] === undefined || choices.includes(flags[name])) return flags[name];
  throw usageError(`--${name} takes one of ${choices.join(', ')}, not ${quote(flags[name])}.`);
}

/**
 * The rows to run at once: what the model was built for, else what was asked, else `fallback`.
 * @param {Model} model
 * @param {Flags} flags
 * @param {number} fallback
 */
export function batchSizeOf(model, flags, fallback) {
  const asked = flags['batch-size'];
  if (asked !== undefined) return toCount('batch-size', asked);
  return model.inputs.some(isScalar) ? 1 : (model.inputs[0]?.shape[0] ?? fallback);
}

/**
 * An input of a graph that has no batch axis, and so takes one row at a time.
 * @param {Model['inputs'][0]} input
 */
export const isScalar = ({ shape, unknownRank }) => !shape.length && !unknownRank;

/**
 * The shape of each input, with its unknown sizes from --batch-size and --size.
 * @param {Model} model
 * @param {Flags} flags
 * @returns {number[][]}
 */
export function inputShapesOf(model, flags) {
  const batch = batchSizeOf(model, flags, 1);
  const sizes = flags.size
    ?.split(/[,x]/)
    .map((/** @type {string} */ size) => toCount('size', size));
  return model.inputs.map(({ name, shape }) =>
    shape.map((size, axis) => {
      const chosen = axis ? (size ?? (sizes?.length > 1 ? sizes.shift() : sizes?.[0])) : batch;
      if (chosen !== undefined) return chosen;
      throw usageError(`The input ${quote(name)} is ${shapeText(shape)}: give --size.`);
    }),
  );
}

/** KB, MB and GB count by 1000; KiB, MiB, GiB and a bare K, M or G by 1024. @param {string} text */
function toBytes(text) {
  const [, count, prefix, suffix] =
    /^(\d*\.?\d+) ?(?:([KMG])(I?B)?|B)?$/.exec(text.toUpperCase()) ?? [];
  const bytes = Number(count) * (suffix === 'B' ? 1000 : 1024) ** ('KMG'.indexOf(prefix) + 1);
  if (bytes >= 1) return bytes;
  throw usageError(`--max-memory takes a size, such as 512MB or 2GiB, not ${quote(text)}.`);
}

/** @param {Flags} flags */
export async function loadOptions(flags) {
  const { weights, exact, threads = '1', 'custom-objects': module, 'max-memory': size } = flags;
  const { python, architecture, signature } = flags;
  if (architecture !== undefined && !python) throw usageError('--architecture needs --python.');
  const maxMemory = size === undefined ? undefined : toBytes(size);
  const customObjects = module && (await import(pathToFileURL(module).href)).default;
  if (module && !(customObjects && typeof customObjects === 'object')) {
    throw usageError(`${quote(module)} has no default export that is an object.`);
  }
  /** @type {number | 'auto'} */
  const count = threads === 'auto' ? threads : toCount('threads', threads);
  return {
    weights,
    python,
    architecture,
    signature,
    ...(customObjects && { customObjects }),
    threads: count,
    maxMemory,
    exact,
  };
}

/**
 * @param {string | Uint8Array} source
 * @param {Flags} flags
 * @param {import('../index.js').LoadOptions} [defaults]
 */
export async function openModel(source, flags, defaults) {
  const progress = new Progress();
  try {
    return await loadModel(source, {
      ...defaults,
      ...(await loadOptions(flags)),
      onProgress(bytes) {
        progress.show('Loading the model', bytes.loaded / bytes.total);
        defaults?.onProgress?.(bytes);
      },
    });
  } finally {
    progress.clear();
  }
}

/**
 * What `predict` takes for one tensor per input, however the model nests them.
 * @template T
 * @param {Model} model
 * @param {T[]} tensors
 * @returns {any}
 */
export const asInputs = (model, tensors) =>
  tensors.length === 1
    ? tensors[0]
    : Object.fromEntries(model.inputs.map(({ name }, at) => [name, tensors[at]]));
