// Numbers, strings and f-strings.
import { childOf, Unreadable } from './grammar.js';
import { named, node, unsupported } from './nodes.js';

/** @typedef {import('./grammar.js').Syntax} Syntax */
/** @typedef {import('./nodes.js').Node} Node */
/** @typedef {(nodes: Syntax[]) => Node} ReadValue Reads what stands in an f-string's braces. */

/** @param {Syntax} syntax */
export function number(syntax) {
  const digits = syntax.text.replaceAll('_', '');
  if (/j$/i.test(digits)) return unsupported(syntax, 'a complex number');
  const value = Number(digits);
  const isInteger = /^(0[box].*|\d+)$/i.test(digits);
  if (Number.isNaN(value) || /^0+[1-9]\d*$/.test(digits)) throw new Unreadable(syntax.line);
  if (isInteger ? !Number.isSafeInteger(value) : !Number.isFinite(value)) {
    return unsupported(syntax, 'a number this large');
  }
  return named(isInteger ? 'int' : 'float', syntax, value);
}

const ESCAPES = new Map([
  ['\n', ''],
  ['\\', '\\'],
  ["'", "'"],
  ['"', '"'],
  ['a', '\x07'],
  ['b', '\b'],
  ['f', '\f'],
  ['n', '\n'],
  ['r', '\r'],
  ['t', '\t'],
  ['v', '\v'],
]);
const BYTES_ESCAPE = /\\([0-7]{1,3}|x[\da-fA-F]{2}|.)/gs;
const TEXT_ESCAPE = /\\([0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|.)/gs;

/** The core's strings are UTF-8 and end at NUL, so they cannot hold these. */
const UNWRITABLE = /[\0\p{Surrogate}]/u;

/**
 * @param {string} text
 * @param {string} prefix Its letters, in lower case.
 */
function decode(text, prefix) {
  if (prefix.includes('r')) return text;
  const isBytes = prefix.includes('b');
  return text.replace(isBytes ? BYTES_ESCAPE : TEXT_ESCAPE, (whole, code) => {
    if (code === 'N' && !isBytes) return '\0'; // the characters' names are too many to ship
    const isOctal = /^[0-7]/.test(code);
    if (!isOctal && code.length === 1) return ESCAPES.get(code) ?? whole;
    const point = isOctal ? Number.parseInt(code, 8) : Number.parseInt(code.slice(1), 16);
    return point > 0x10ffff ? '\0' : String.fromCodePoint(point);
  });
}

/**
 * The text and the fields of a literal or a format spec, between two offsets in it.
 * @param {Syntax} syntax
 * @param {number} start
 * @param {number} end
 * @param {string} prefix
 * @param {ReadValue} readValue
 * @returns {(string | Node)[]}
 */
function pieces(syntax, start, end, prefix, readValue) {
  const textTo = (/** @type {number} */ stop) => {
    const text = syntax.text.slice(start, stop);
    return decode(prefix.includes('f') ? text.replace(/([{}])\1/g, '$1') : text, prefix);
  };
  const found = [];
  for (const child of syntax.children.filter(({ type }) => type === 'FormatReplacement')) {
    found.push(textTo(child.from - syntax.from), ...field(child, prefix, readValue));
    start = child.from - syntax.from + child.text.length;
  }
  return [...found, textTo(end)];
}

/**
 * @param {Syntax} syntax
 * @param {string} prefix
 * @param {ReadValue} readValue
 */
function field(syntax, prefix, readValue) {
  const { children } = syntax;
  const end = children.findIndex(({ type }) => /^(Format(SelfDoc|Conversion|Spec)|\})$/.test(type));
  const isEchoed = children[end].type === 'FormatSelfDoc';
  const echo = isEchoed ? syntax.text.slice(1, children[end + 1].from - syntax.from) : '';
  const spec = childOf(syntax, 'FormatSpec');
  const conversion = childOf(syntax, 'FormatConversion')?.text[1] ?? (isEchoed && !spec ? 'r' : '');
  const format = named('format', syntax, conversion, [
    readValue(children.slice(1, end)),
    spec ? fstring(spec, pieces(spec, 1, spec.text.length, prefix, readValue)) : null,
  ]);
  return [echo, format];
}

/**
 * @param {Syntax} at
 * @param {string} text
 */
const str = (at, text) =>
  UNWRITABLE.test(text)
    ? unsupported(at, 'a string with a NUL, a surrogate or a named character')
    : named('str', at, text);

/**
 * @param {Syntax} at
 * @param {(string | Node)[]} parts
 */
function fstring(at, parts) {
  const children = [];
  let text = '';
  for (const part of parts) {
    if (typeof part === 'string') {
      text += part;
      continue;
    }
    if (text) children.push(str(at, text));
    children.push(part);
    text = '';
  }
  if (text) children.push(str(at, text));
  return children.find(([kind]) => kind === 'unsupported') ?? node('fstring', at, children);
}

/**
 * One literal, or several side by side.
 * @param {Syntax[]} literals
 * @param {ReadValue} readValue
 */
export function string(literals, readValue) {
  const parts = literals.flatMap((literal) => {
    const { text } = literal;
    const [opening, prefix, quote] = /** @type {string[]} */ (/^(\w*)('''|"""|'|")/.exec(text));
    const end = text.length - quote.length;
    let backslashes = 0;
    while (text[end - 1 - backslashes] === '\\') backslashes++;
    // Lezer lets the end of a line close a string.
    if (end < opening.length || !text.endsWith(quote) || backslashes % 2) {
      throw new Unreadable(literal.line);
    }
    return pieces(literal, opening.length, end, prefix.toLowerCase(), readValue);
  });
  const isFormatted = literals.some(({ type }) => type === 'FormatString');
  return isFormatted ? fstring(literals[0], parts) : str(literals[0], parts.join(''));
}
