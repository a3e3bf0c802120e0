// Class names, in the forms that people save them in. The command line and the playground share this.
import { KerasmError } from '../engine/errors.js';
import { cellsOf, linesOf } from './cells.js';

/** @typedef {[index: number, name: string]} Entry */

/** Keys and column headings, the likeliest to hold names first. */
const NAME_KEYS = [
  /^display.?names?$/i,
  /^((class|label|category).?)?names?$/i,
  /^((word.?)?labels?|id2label|label2id|label.?map)$/i,
  /^(class(es|.?indices)?|categor(y|ies))$/i,
];
/** Too loose to tell a heading from a name, but enough to choose among headings. */
const LOOSE_NAME_KEY = /name|label/i;
const INDEX_KEY = /^((class|label).?)?(id|idx|index)$/i;
/** A quoted name, perhaps with a word processor's quotes, or a number. */
const TOKEN = /(['"])((?:\\.|[^\\]){0,999}?)\1|[‘“]([^‘“’”]*)[’”]|\b(\d+)\b/g;
/** A Markdown fence, a comment above JSON, or Excel's note of the delimiter. */
const WRAPPING = /^(```|\/\/ |"?sep=).*/gm;
const NUMBERED_LINES = [
  /^(?<index>\d+)(?<mark> ?[:=,;)] ?|\. | - | )(?<name>.+)$/,
  /^(?<name>.*?\S)(?<mark> ?[:=] ?| )(?<index>\d+)$/,
];

/** @param {string} problem */
const refusal = (problem) => new KerasmError('bad-input', problem);

/** @param {unknown} value */
const isIndex = (value) => !(value instanceof Object) && /^\d+(\.0+)?$/.test(String(value));

/** @param {string[]} keys @returns {string | undefined} */
const knownNameKey = (keys) => NAME_KEYS.flatMap((form) => keys.filter((key) => form.test(key)))[0];

/** @param {string[]} keys */
function nameKey(keys) {
  const loose = keys.filter((key) => LOOSE_NAME_KEY.test(key));
  return knownNameKey(keys) ?? (loose.length === 1 ? loose[0] : undefined);
}

/**
 * Numbers from 1 may count from there or leave class 0 out, so only some forms may have them.
 * @param {Entry[]} entries
 */
function byIndex(entries, mayStartAtOne = false) {
  const sorted = entries.toSorted(([a], [b]) => a - b);
  const first = mayStartAtOne && sorted[0]?.[0] === 1 ? 1 : 0;
  return sorted.map(([index, name], at) => {
    if (index < at + first) throw refusal(`two names have the same number, ${index}.`);
    if (index === at + first) return name;
    throw refusal(
      `no name has the number ${at + first}. Classes are numbered from 0, with no gaps; or list every name in order, with no numbers.`,
    );
  });
}

/** @param {any} item A name, `[id, name]` or `{name}`. */
function nameOf(item) {
  const key = item instanceof Object ? (nameKey(Object.keys(item)) ?? item.length - 1) : undefined;
  const name = key === undefined ? item : item[key];
  if (name == null || name instanceof Object) throw refusal('its list holds more than names.');
  return String(name).trim();
}

/** @param {any} json @returns {string[]} */
function fromJson(json) {
  if (Array.isArray(json)) {
    const key = Object.keys(json[0] ?? {}).find((each) => INDEX_KEY.test(each)) ?? 0;
    const isNumbered = json.every((item) => item instanceof Object && isIndex(item[key]));
    return isNumbered
      ? byIndex(json.map((item) => [Number(item[key]), nameOf(item)]))
      : json.map(nameOf);
  }
  const entries = Object.entries(json ?? {});
  const hasIndexKeys = entries.every(([key]) => isIndex(key));
  const hasIndexValues = entries.every(
    ([, value]) => isIndex(value) && (typeof value === 'number' || !hasIndexKeys),
  );
  // Settings are numbers too, but only class indices start at 0 or 1.
  if (hasIndexValues && entries.some(([, value]) => value < 2)) {
    return byIndex(entries.map(([name, index]) => [Number(index), name]));
  }
  if (hasIndexKeys) return byIndex(entries.map(([key, item]) => [Number(key), nameOf(item)]));
  const key = nameKey(entries.flatMap(([each, value]) => (value instanceof Object ? each : [])));
  return key ? fromJson(json[key]) : [];
}

/** A list or dict as Python prints it, or TensorFlow's label map. @param {string} text */
function fromLiteral(text) {
  const tokens = [...text.replace(/dtype=.*/s, '').matchAll(TOKEN)].map(
    ([, , plain, curly, number]) =>
      number ? Number(number) : (plain ?? curly).replace(/\\(.)/g, '$1'),
  );
  const names = tokens.filter((token) => typeof token === 'string');
  const indices = tokens.filter((token) => typeof token === 'number');
  const isClosed = /[\]})]/.test(text.slice(-3));
  if (isClosed && names.length && !indices.length && !/['"] ?:/.test(text)) return names;
  if (!isClosed || !names.length || names.length !== indices.length) {
    throw refusal('this is not valid JSON, nor a Python list or dict of quoted names.');
  }
  const isLabelMap = text.startsWith('item');
  return byIndex(
    names.map((name, at) => [indices[at], name]),
    isLabelMap,
  );
}

/**
 * The names in JSON, or in a list or dict copied from Python. Nothing if `text` is neither.
 * @param {string} text
 */
function namesInData(text) {
  const data = text.trim();
  if (!/^(?:[\w.]+ ?[:=]? ?\(?)?(?:\{|[[(]\s*(?:['"‘“[{]|np\.|\d+ ?,))/.test(data))
    return undefined;
  let json;
  try {
    json = JSON.parse(data);
  } catch {
    return fromLiteral(data);
  }
  return fromJson(json);
}

/**
 * A column of names, if one of numbers or a heading shows that these rows are a table.
 * @param {string[][]} rows
 */
function namesInTable(rows) {
  const top = rows.findIndex(
    (cells) => cells.length > 1 && knownNameKey(cells) && !cells.some(isIndex),
  );
  const start = top < 0 ? rows.findIndex((cells) => cells.some(isIndex)) : top + 1;
  const [heading = [], body] = [rows[start - 1], rows.slice(start)];
  if (start < 0 || !body.length) return undefined;
  const columns = [...body[0].keys()].filter((at) => body.every((cells) => cells[at]));
  const numbered = columns.filter((at) => body.every((cells) => isIndex(cells[at])));
  const index =
    numbered.find((at) => INDEX_KEY.test(heading[at])) ??
    numbered.find((at) => body.some((cells) => Number(cells[at]) < 2));
  const others = columns.filter((at) => at !== index);
  const key = nameKey(others.map((at) => heading[at] ?? ''));
  if (!key && (index === undefined || others.length !== 1)) return undefined;
  const name = key ? heading.lastIndexOf(key) : others[0];
  return index === undefined
    ? body.map((cells) => cells[name])
    : byIndex(body.map((cells) => [Number(cells[index]), cells[name]]));
}

/**
 * Lines such as "0 cat" or "cat: 0". In "10 rupees" and "Class 1" the number is part of the name.
 * @param {string[]} lines
 */
function fromNumberedLines(lines) {
  for (const form of NUMBERED_LINES) {
    const found = lines
      .map((line) => form.exec(line)?.groups)
      .filter((parts) => parts !== undefined);
    const indices = new Set(found.map(({ index }) => Number(index)));
    if (indices.size < lines.length) continue;
    const isCounted = indices.has(0) || lines.every((_, at) => indices.has(at + 1));
    const areDistinct = new Set(found.map(({ name }) => name)).size > 1;
    if (areDistinct && (isCounted || found.every(({ mark }) => mark.trim()))) {
      return byIndex(
        found.map(({ index, name }) => [Number(index), name]),
        true,
      );
    }
  }
  return undefined;
}

/** Without a bullet, WordNet's id, quotes or closing commas. @param {string} name */
const bare = (name) =>
  name
    .replace(/^([-*•] |n\d{8}[ ,]+)(?=.)|(?<=[^,;])[,;]+$/g, '')
    .replace(/^(['"])(.+)\1$/, (_, quote, inner) => inner.replaceAll(quote + quote, quote));

/**
 * A name on each line, commas and all, with its number if every line has one.
 * @param {string} text
 */
function namesInLines(text) {
  const lines = text
    .split(/[\r\n]/)
    .map((line) => line.replace(/\s+/g, ' ').trim())
    .filter((line) => line && !line.startsWith('# '));
  return (fromNumberedLines(lines) ?? lines).map(bare);
}

/**
 * @param {string} given
 * @returns {string[]} By class number. Empty if the text holds none.
 */
export function parseLabels(given) {
  if (given.includes('\ufffd'))
    throw refusal('it is not in UTF-8. Save it so, or paste the names.');
  const text = given.replace(WRAPPING, '');
  const data = namesInData(text);
  if (data) return data;
  const rows = cellsOf(linesOf(text).filter((line) => /[^\s,;]/.test(line)));
  return rows.length === 1 ? rows[0].filter(Boolean) : (namesInTable(rows) ?? namesInLines(text));
}
