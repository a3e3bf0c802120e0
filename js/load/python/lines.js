// Finds where statements start and end without parsing them, so that a broken one harms no other.

/** Strings and comments, in which nothing counts; a continued line; brackets; a line's end. */
export const LANDMARK =
  /("""|''')(?:\\.|[^\\])*?(?:\1|\\?$)|(["'])(?:\\.|[^\\\n])*?(?:\2|(?=\n)|\\?$)|#[^\n]*|\\\n|[()[\]{}\n]/gs;

/** @typedef {{text: string, line: number}} Span Whole lines, and the number of the first. */

/** Drops what Python ignores, and leaves one kind of line end. @param {string} text */
export const normalize = (text) => text.replace(/\r\n?/g, '\n').replace(/^[\f\ufeff]+/gm, '');

/** @param {string} text */
export const indentOf = (text) => text.slice(0, text.search(/[^ \t]|$/));

/** @param {string} text */
export const countLineEnds = (text) => text.split('\n').length - 1;

/**
 * Python's logical lines. A bracket that never closes joins none.
 * @param {string} text
 */
function logicalLines(text) {
  const ends = [];
  /** For each open bracket, how many line ends came before it. */
  const open = [];
  for (const { 0: mark, index } of text.matchAll(LANDMARK)) {
    if (mark === '\n') ends.push(index + 1);
    else if ('([{'.includes(mark)) open.push(ends.length);
    else if (')]}'.includes(mark)) ends.length = open.pop() ?? ends.length;
  }
  return [...ends, text.length].map((end, at, all) => text.slice(all[at - 1] ?? 0, end));
}

const BLANK = /^\s*(#|$)/;
const LATER_CLAUSE = /^\s*(elif|else|except|finally)\b/;

/**
 * The outermost statements of a span, each with its decorators and clauses.
 * @param {Span} span
 */
export function statementSpans({ text, line }) {
  /** @type {Span[]} */
  const spans = [];
  let margin = 0;
  let isDecorated = false;
  for (const logical of logicalLines(text)) {
    if (!BLANK.test(logical)) {
      const indent = indentOf(logical).length;
      const continues = indent > margin || isDecorated || LATER_CLAUSE.test(logical);
      if (!spans.length || !continues) {
        spans.push({ text: '', line });
        margin = indent;
      }
      isDecorated = indent === margin && logical[indent] === '@';
    }
    // The space is room for a disguise; see grammar.js.
    if (spans.length) spans[spans.length - 1].text += logical.replace(/^(\s*with)\(/, '$1 (');
    line += countLineEnds(logical);
  }
  return spans;
}

/**
 * Splits a `def` or `class` after its header.
 * @param {Span} span
 */
export function splitDefinition({ text, line }) {
  let start = 0;
  for (const logical of logicalLines(text)) {
    const [, keyword, name] = /^\s*(?:async +)?(def|class) +([\p{L}\p{N}_]+)/u.exec(logical) ?? [];
    const end = start + logical.length;
    if (name) {
      const header = text.slice(0, end);
      const body = { text: text.slice(end), line: line + countLineEnds(header) };
      return { keyword, name, line: line + countLineEnds(text.slice(0, start)), header, body };
    }
    if (!BLANK.test(logical) && !/^\s*@/.test(logical)) break;
    start = end;
  }
  return undefined;
}
