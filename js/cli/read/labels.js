// The names of a classifier's classes, from the files that people keep them in.
import { linesOf } from './cells.js';
import { isBlank } from './columns.js';
import { dialectOf } from './csv.js';
import { at, checkedText } from './rows.js';
import { Source } from './source.js';

/** @typedef {import('../flags.js').Flags} Flags */

/** @param {unknown} value */
const isIndex = (value) => /^\d+(\.0+)?$/.test(String(value));

/**
 * @param {[index: unknown, name: unknown][]} pairs
 * @returns {string[] | undefined} Nothing unless they number the classes from 0, each once.
 */
function byIndex(pairs) {
  const sorted = pairs.toSorted(([a], [b]) => Number(a) - Number(b));
  if (!sorted.every(([index], place) => isIndex(index) && Number(index) === place))
    return undefined;
  return sorted.map(([, name]) => String(name));
}

/**
 * A list, Keras's `class_indices`, or names by index. ImageNet's has a code before each name.
 * @param {string} text
 * @param {Source} source
 */
function fromJson(text, source) {
  let json;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw source.error(`this is not valid JSON: ${/** @type {Error} */ (error).message}.`);
  }
  const entries = Object.entries(json ?? {}).map(([key, value]) => [key, [value].flat().at(-1)]);
  if (entries.some(([, value]) => typeof value === 'object')) return undefined;
  const isByName =
    !Array.isArray(json) &&
    (entries.every(([, value]) => typeof value === 'number') ||
      !entries.every(([key]) => isIndex(key)));
  return byIndex(entries.map(([key, value]) => (isByName ? [value, key] : [key, value])));
}

/** A name on each line, commas and all, after its index if every line has that. @param {string} text */
function fromLines(text) {
  const lines = text.split(/[\r\n]/).flatMap((line) => line.trim() || []);
  const pairs = lines.map((line) => /^(\d+)[\s:,;]+(.+)/.exec(line) ?? []);
  return byIndex(pairs.map(([, index, name]) => [index, name])) ?? lines;
}

/**
 * One row or column of names, or names beside their indices. Among more columns, the header tells which.
 * @param {Source} source
 * @param {Flags} flags
 */
async function fromTable(source, flags) {
  const options = { encoding: flags.encoding };
  const pair = [{ name: 'label', shape: [null, 2], dtype: 'string' }];
  const rows = [];
  for await (const lines of linesOf(source, await dialectOf(source, pair, options), options)) {
    for (const { cells } of lines) rows.push(cells.filter((cell) => !isBlank(cell)));
  }
  if (rows.length === 1 || rows.every((cells) => cells.length === 1)) return rows.flat();
  const start = rows.findIndex((cells) => cells.length > 1 && cells.some(isIndex));
  const [header = [], data] = [rows[start - 1], rows.slice(start)];
  if (start < 0 || data.some(({ length }) => length !== data[0].length)) return undefined;
  const columns = [...data[0].keys()];
  const numbering = columns.find((column) => byIndex(data.map((cells) => [cells[column], ''])));
  const others = columns.filter((column) => column !== numbering);
  const naming =
    others.length > 1 ? others.filter((column) => /name|label/i.test(header[column])) : others;
  if (numbering === undefined || naming.length !== 1) return undefined;
  return byIndex(data.map((cells) => [cells[numbering], cells[naming[0]]]));
}

/**
 * @param {Source} source
 * @param {Flags} flags
 */
async function namesIn(source, flags) {
  if (/\.[ct]sv$/i.test(source.name)) return fromTable(source, flags);
  let text = '';
  for await (const piece of source.text(flags.encoding)) text += piece;
  const isJson = /\.json$/i.test(source.name) || /^\s*[[{]\s*"/.test(text);
  return isJson ? fromJson(text, source) : fromLines(text);
}

/**
 * @param {Flags} flags
 * @returns {Promise<string[]>}
 */
export async function readLabels(flags) {
  const source = new Source(flags.labels);
  const labels = await namesIn(source, flags).finally(() => source.close());
  if (!labels) {
    throw source.error('expected the names of the classes, in order or numbered from 0.');
  }
  return at(source, '', () => labels.map(checkedText));
}
