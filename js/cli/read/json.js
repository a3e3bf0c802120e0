// JSON and JSON Lines. The items of a top-level list are let go as they are read.
import { Tokenizer, TokenParser } from '@streamparser/json';
import { inputError, plural, quote, shapeText } from '../terminal.js';
import { inBlocks } from './batches.js';
import {
  at,
  checkedText,
  checkedValue,
  fittedShape,
  knownSize,
  toNumber,
  widthOf,
} from './rows.js';

/** @typedef {import('./rows.js').Input} Input */

/** @param {unknown} value @returns {value is Record<string, any>} */
const isRecord = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

const NUMBER_AS_TEXT = /^(-?(\d+(\.\d+)?([eE][-+]?\d+)?|Infinity)|NaN)$/;

/**
 * JSON that was made from a table or a form holds its numbers as text.
 * @param {unknown} value
 * @param {Input} input
 */
const unquoted = (value, { dtype }) =>
  dtype !== 'string' && typeof value === 'string' && NUMBER_AS_TEXT.test(value)
    ? toNumber(value)
    : value;

/** By its first items; `toTensor` checks the others. @param {unknown} value */
function shapeOf(value) {
  const shape = [];
  for (let item = value; Array.isArray(item) && shape.length < 16; item = item[0]) {
    shape.push(item.length);
  }
  return shape;
}

/**
 * @param {any} value
 * @param {Input} input
 */
function toTensor(value, input) {
  const shape = shapeOf(value);
  /** @type {unknown[]} */
  const data = [];
  /** @type {(item: any, axis: number) => void} */
  const visit = (item, axis) => {
    if (Array.isArray(item) ? item.length !== shape[axis] : axis < shape.length) {
      throw inputError(`its lists differ in length: expected ${shapeText(shape)} throughout.`);
    }
    if (axis === shape.length) data.push(checkedValue(unquoted(item, input), input));
    else for (const part of item) visit(part, axis + 1);
  };
  visit(value, 0);
  return { data, shape: fittedShape(shape, input) };
}

/**
 * Whether `value` holds a row at least, rather than a part of one.
 * @param {unknown} value
 * @param {Input} input
 */
function fillsRow(value, input) {
  const shape = shapeOf(value);
  const width = widthOf(input);
  if (width !== undefined) return knownSize(shape) >= width;
  return shape.length >= input.shape.length - (input.shape.at(-1) === 1 ? 2 : 1);
}

/**
 * Whether `value` is a list of rows, rather than one row.
 * @param {unknown} value
 * @param {Input} input
 */
const listsRows = (value, input) => Array.isArray(value) && fillsRow(value[0], input);

/**
 * @param {unknown} value
 * @param {readonly Input[]} inputs
 */
function valuesByInput(value, inputs) {
  if (inputs.length === 1 && !isRecord(value)) return [value];
  return inputs.map(({ name }) => {
    if (isRecord(value) && Object.hasOwn(value, name)) return value[name];
    throw inputError(`expected an object with the key ${quote(name)}.`);
  });
}

/** Nests `{data, shape}` in lists. @param {any} tensor */
function nested({ data, shape }) {
  const isValid = shape.every((/** @type {any} */ size) => Number.isInteger(size) && size > 0);
  if (!isValid || shape.length > 8 || knownSize(shape) !== data.length) {
    throw inputError(`${plural(data.length, 'value')} do not make the shape ${quote(shape)}.`);
  }
  /** @type {(items: unknown[], size: number) => unknown[]} */
  const group = (items, size) =>
    Array.from({ length: items.length / size }, (_, at) => items.slice(at * size, (at + 1) * size));
  return shape.reduceRight(group, data)[0];
}

/** @param {any} value */
const unwrapped = (value) =>
  Array.isArray(value?.data) && Array.isArray(value.shape) ? nested(value) : value;

/**
 * The rows of a top-level value that was read whole: itself, or one for each item of its lists.
 * @param {unknown} value
 * @param {readonly Input[]} inputs
 * @returns {unknown[][]}
 */
function splitDocument(value, inputs) {
  const values = valuesByInput(unwrapped(value), inputs).map(unwrapped);
  if (!values.every((item, index) => listsRows(item, inputs[index]))) return [values];
  const counts = values.map((list) => list.length);
  if (new Set(counts).size > 1) throw inputError(`its inputs have ${counts.join(' and ')} rows.`);
  return Array.from({ length: counts[0] }, (_, row) => values.map((list) => list[row]));
}

/**
 * @param {Error} error The parser's.
 * @param {number} offset Of the last token.
 */
function reasonFor({ message }, offset) {
  if (/ended in/.test(message)) return 'it is cut off';
  if (/^Unexpected "[NI]"/.test(message)) return 'it has no NaN or Infinity, so put them in quotes';
  return message
    .replace(/^Unexpected [A-Z_]+ \((.*)\)/s, (_, token) => `Unexpected ${token} at byte ${offset}`)
    .replace(/chunk position.*absolute position "(\d+)"\)/, 'byte $1')
    .replace(/ in state.*/s, '');
}

class ExactTokenizer extends Tokenizer {
  /** @override @param {string} text */
  parseNumber(text) {
    return /** @type {number} */ (toNumber(text));
  }
}

/**
 * Top-level values, and ahead of a list of rows its items, which it then no longer holds. They come
 * in a list for each piece of the file.
 * @param {import('./source.js').Source} source
 * @param {(first: unknown) => boolean} isRow
 * @param {string} [encoding]
 */
async function* parse(source, isRow, encoding) {
  /** @type {{value: unknown, isItem: boolean}[]} */
  const ready = [];
  const tokenizer = new ExactTokenizer({ separator: '' });
  const parser = new TokenParser({ separator: '', paths: ['$', '$.*'] });
  let streams = false;
  let offset = 0;
  tokenizer.onToken = (token) => {
    offset = token.offset;
    parser.write(token);
  };
  tokenizer.onEnd = () => parser.isEnded || parser.end();
  parser.onValue = ({ value, key, parent, stack }) => {
    if (!stack.length && !(Array.isArray(value) && !value.length))
      ready.push({ value, isItem: false });
    if (!Array.isArray(parent)) return;
    if (key === 0) streams = isRow(value);
    if (streams) ready.push({ value: parent.pop(), isItem: true });
  };
  /** @param {() => void} step */
  const advance = (step) => {
    try {
      step();
    } catch (error) {
      throw source.error(
        `this is not valid JSON: ${reasonFor(/** @type {Error} */ (error), offset)}.`,
      );
    }
    return ready.splice(0);
  };
  for await (const piece of source.text(encoding)) yield advance(() => tokenizer.write(piece));
  yield advance(() => tokenizer.end());
}

/**
 * @param {unknown} id
 * @param {string} key
 */
function idText(id, key) {
  if (typeof id !== 'object') return checkedText(String(id));
  throw inputError(`its ${quote(key)} is neither text nor a number.`);
}

/** @type {import('./inputs.js').Reader} */
export async function* jsonRows(source, inputs, flags) {
  const isRow = (/** @type {unknown} */ first) => isRecord(first) || fillsRow(first, inputs[0]);
  // The ID is found as one more input would be.
  const { id: key } = flags;
  const fields =
    key === undefined ? inputs : [...inputs, { name: key, shape: [null], dtype: 'string' }];
  let count = 0;
  /** @param {{value: unknown, isItem: boolean}[]} parsed */
  function* valuesOfRows(parsed) {
    for (const { value, isItem } of parsed) {
      yield* at(source, `row ${count + 1}`, () =>
        isItem ? [valuesByInput(value, fields)] : splitDocument(value, fields),
      );
    }
  }
  const rowOf = (/** @type {unknown[]} */ values) =>
    at(source, `row ${++count}`, () => ({
      count: 1,
      tensors: inputs.map((input, index) => toTensor(values[index], input)),
      ids: key === undefined ? undefined : { name: key, data: [idText(values.at(-1), key)] },
    }));
  for await (const parsed of parse(source, isRow, flags.encoding)) {
    yield* inBlocks(valuesOfRows(parsed), rowOf);
  }
}
