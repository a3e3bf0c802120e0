import { KerasmError } from '../engine/errors.js';

/**
 * One thing, or lists and objects of them, nested as the Keras model nests its tensors.
 * @template T
 * @typedef {T | Nested<T>[] | {[key: string]: Nested<T>}} Nested
 */

/** @typedef {any} Tree A structure from the core, with a position in place of each tensor. */

/** @param {string} message @returns {never} */
export function badArgument(message) {
  throw new KerasmError('bad-argument', message);
}

/** @param {string} message @returns {never} */
function badInput(message) {
  throw new KerasmError('bad-input', message);
}

/** A name as it is safe to show. @param {unknown} name */
export const quote = (name) => JSON.stringify(String(name));

/** @param {any} value */
const isPlain = (value) =>
  typeof value === 'object' && value && !Array.isArray(value) && !ArrayBuffer.isView(value);

/** @param {any} value */
const isFlat = (value) => Array.isArray(value) || ArrayBuffer.isView(value);

/** Whether it is a dense or sparse tensor in an object. @param {any} value */
export const isTensor = (value) =>
  isPlain(value) && isFlat(value.data ?? value.values) && Array.isArray(value.shape);

/**
 * Copies lists and objects, with `leaf`'s result for each item where that is not undefined.
 * @param {any} value
 * @param {(item: any) => any} leaf
 * @returns {any}
 */
export function mapNested(value, leaf) {
  const mapped = leaf(value);
  if (mapped !== undefined) return mapped;
  if (Array.isArray(value)) return value.map((item) => mapNested(item, leaf));
  if (!isPlain(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, mapNested(item, leaf)]),
  );
}

/** @param {Tree} tree @param {any[]} flat */
export const pack = (tree, flat) =>
  tree === 0 ? flat[0] : mapNested(tree, (at) => (typeof at === 'number' ? flat[at] : undefined));

/**
 * Lays the caller's inputs out in the model's flat order.
 * @param {any} given
 * @param {Tree} tree
 * @param {string[]} names Of the inputs.
 * @param {(at: number) => boolean} mayLack
 * @returns {any[]}
 */
export function flatten(given, tree, names, mayLack) {
  const flat = Array(names.length).fill(null);
  /** @param {any} value @param {Tree} part */
  const visit = (value, part) => {
    const isLeaf = typeof part === 'number';
    /** @type {[string, Tree][]} */
    const members = isLeaf ? [[names[part], part]] : Object.entries(part);
    if (value == null) return;
    if (isLeaf && Array.isArray(value) && value.length === 1 && isPlain(value[0])) {
      visit(value[0], part);
    } else if (isKeyed(value, members.length === 1 ? names[members[0][1]] : undefined, part)) {
      const unused = new Set(Object.keys(value));
      for (const [key, item] of members) {
        const keys = [Array.isArray(part) ? undefined : key, names[item]];
        const found = keys.find((name) => name !== undefined && Object.hasOwn(value, name));
        if (found === undefined) continue;
        unused.delete(found);
        if (isLeaf) flat[part] = value[found];
        else visit(value[found], item);
      }
      if (unused.size) warnOnce(names, [...unused]);
    } else if (isLeaf) {
      flat[part] = value;
    } else if (Array.isArray(value) && value.length === members.length && !isNumbers(value, part)) {
      members.forEach(([, item], at) => void visit(value[at], item));
    } else if (members.length === 1) {
      visit(value, members[0][1]);
    } else {
      const found = Array.isArray(value) ? `a list of ${value.length}` : 'one';
      badInput(
        `Expected a list or object of ${members.length} inputs, and was given ${found}. The model takes ${names.map(quote).join(', ')}.`,
      );
    }
  };
  visit(given, tree);
  const lacking = names.filter((_, at) => flat[at] == null && !mayLack(at));
  if (lacking.length) badInput(`The input ${lacking.map(quote).join(', ')} is missing.`);
  return flat;
}

/**
 * Whether it is a list of objects that are not tensors, for a model whose inputs are not nested.
 * @param {any} given
 * @param {Tree} tree
 * @returns {given is Record<string, any>[]}
 */
export const areRecords = (given, tree) =>
  Array.isArray(given) &&
  isPlain(given[0]) &&
  given.every((item) => isPlain(item) && !isTensor(item)) &&
  Object.values(tree).every((part) => typeof part === 'number');

/**
 * As `flatten`, for records that each hold one row of every input.
 * @param {Record<string, any>[]} records
 * @param {Tree} tree
 * @param {string[]} names
 * @param {(at: number) => boolean} mayLack
 */
export function flattenRecords(records, tree, names, mayLack) {
  const columns = Object.create(null);
  records.forEach((record, row) => {
    for (const key of Object.keys(record)) {
      columns[key] ??= [];
      columns[key][row] = record[key];
    }
  });
  const flat = flatten(columns, tree, names, mayLack);
  flat.forEach((column, at) => {
    const row = records.findIndex((_, row) => column && column[row] == null);
    if (row >= 0) badInput(`The input ${quote(names[at])} is missing from record ${row}.`);
  });
  return flat;
}

/**
 * Whether an object holds inputs by name, rather than being a tensor itself.
 * @param {any} value
 * @param {string | undefined} onlyName
 * @param {Tree} part
 */
function isKeyed(value, onlyName, part) {
  if (!isPlain(value) || isTensor(value)) return false;
  const looksLikeTensor = 'data' in value || 'values' in value;
  return !looksLikeTensor || typeof part !== 'number' || Object.hasOwn(value, onlyName ?? '');
}

/** Nested arrays for the one input of a list of one. @param {any[]} value @param {Tree} part */
const isNumbers = (value, part) =>
  Object.keys(part).length === 1 && !isPlain(value[0]) && !ArrayBuffer.isView(value[0]);

/** @type {WeakMap<string[], string>} */
const lastWarnings = new WeakMap();

/** @param {string[]} names @param {string[]} keys */
function warnOnce(names, keys) {
  const message = `kerasm: ignoring ${keys.map(quote).join(', ')}, which the model does not take.`;
  if (lastWarnings.get(names) !== message) console.warn(message);
  lastWarnings.set(names, message);
}

/** @param {any} shape */
export const isShape = (shape) =>
  Array.isArray(shape) &&
  shape.every((size) => size === null || (Number.isInteger(size) && size >= 0));
