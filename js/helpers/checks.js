// What the helpers ask of their arguments.
import { KerasmError } from '../engine/errors.js';

export const DATA_FORMATS = ['channels_last', 'channels_first'];

/** @param {string} message */
export const badArgument = (message) => new KerasmError('bad-argument', message);

/** @param {unknown} size */
export const isSize = (size) => Number.isInteger(size) && Number(size) >= 1;

/**
 * @param {string} name
 * @param {unknown} value
 * @param {unknown[]} choices
 */
export function checkChoice(name, value, choices) {
  if (choices.includes(value)) return;
  throw badArgument(`${name} must be one of ${choices.join(', ')}, not ${String(value)}.`);
}

/** @param {Record<string, unknown>} sizes By name. Any may be left out. */
export function checkSizes(sizes) {
  for (const [name, size] of Object.entries(sizes)) {
    if (size === undefined || isSize(size)) continue;
    throw badArgument(`${name} must be a positive integer, not ${size}.`);
  }
}

/**
 * Fills in the defaults, and refuses an option that has none.
 * @template {object} Defaults
 * @param {object | undefined} options
 * @param {Defaults} defaults
 * @returns {Defaults}
 */
export function withDefaults(options, defaults) {
  const given = Object.entries(options ?? {});
  for (const [name] of given) checkChoice('An option', name, Object.keys(defaults));
  return { ...defaults, ...Object.fromEntries(given.filter(([, value]) => value !== undefined)) };
}

/**
 * @param {number} bytes
 * @param {string} [what]
 */
export function checkBytes(bytes, what = 'An image') {
  if (bytes > 2 ** 30) {
    throw new KerasmError('limit', `${what} may take 1 GiB, but this one takes ${bytes} bytes.`);
  }
}
