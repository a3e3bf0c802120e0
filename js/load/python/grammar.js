// Parses with Lezer, whose grammar is made for editors: it lacks a few forms that Python has.
import { parser } from '@lezer/python';

/** The deepest tree that the core is handed. */
export const MAX_DEPTH = 150;
export const SYNTAX_ERROR = 'a syntax error';
export const TOO_DEEP = `nesting deeper than ${MAX_DEPTH} levels`;

/** Lezer spends several levels on one of ours. This bound only protects the stack. */
const MAX_PARSE_DEPTH = 4 * MAX_DEPTH;

/**
 * A node of Lezer's tree, without its comments.
 * @typedef {object} Syntax
 * @property {string} type
 * @property {string} text
 * @property {number} from
 * @property {number} line
 * @property {Syntax[]} children
 */

/** Says why a statement has no tree, and on which line. */
export class Unreadable extends Error {
  /** @param {number} line */
  constructor(line, reason = SYNTAX_ERROR) {
    super(reason);
    this.line = line;
  }
}

/** `with (a as b, c as d):`, with parentheses up to three deep. */
const WITH_LIST = /\bwith \((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\) *:/g;

/**
 * Respells those forms as ones that Lezer takes, at the same length. A node's text is read from
 * the original, so a match inside a string changes nothing.
 * @type {[RegExp, any][]}
 */
const DISGUISES = [
  [/(?<![\w.])(\d[\d_]*)\.(?!\d)/g, '$10'], // 255.
  [/\bprint\b/g, '_rint'], // a name, not Python 2's statement
  [/\byield(?= *[)\n;#])/g, '_ield'], // with no value
  [WITH_LIST, (/** @type {string} */ list) => list.replace(/\bas\b/g, ':=')],
  [/\bas(?= *[([]| +\w+[.[])/g, ', '], // with a as (b, c)
  [/\bwith \(/g, 'with~('], // with (a / b).open()
  [/(\bfor [\w, (]{0,80})\*(?=\w[\w, )]{0,80} in\b)/g, '$1~'], // [a for a, *b in c]
  [/\\\{/g, '_{'], // f"\{a}"
  [/:=(?=[<>^]|\+?\d+\w?\})/g, ':_'], // f"{a:=^9}"
];

const strictParser = parser.configure({ strict: true });

/**
 * @param {string} text
 * @param {number} firstLine
 * @returns {Syntax[]} Its statements.
 */
export function parse(text, firstLine) {
  let line = firstLine;
  let lineEnd = text.indexOf('\n');
  /** Offsets must come in order. @param {number} offset */
  function lineAt(offset) {
    for (; lineEnd >= 0 && lineEnd < offset; line++) lineEnd = text.indexOf('\n', lineEnd + 1);
    return line;
  }

  const disguised = DISGUISES.reduce((result, [form, as]) => result.replace(form, as), `${text}\n`);
  let tree;
  try {
    tree = strictParser.parse(disguised);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Unreadable(lineAt(Number(/\d+/.exec(error.message))));
  }

  const cursor = tree.cursor();
  /**
   * @param {number} depth
   * @returns {Syntax}
   */
  function copy(depth) {
    const { name: type, from, to } = cursor;
    /** @type {Syntax} */
    const node = { type, text: text.slice(from, to), from, line: lineAt(from), children: [] };
    // Even a strict parse gives up on a very deep tree, and leaves an error node there.
    if (depth > MAX_PARSE_DEPTH || cursor.type.isError) throw new Unreadable(firstLine, TOO_DEEP);
    if (!cursor.firstChild()) return node;
    do {
      if (cursor.name !== 'Comment') node.children.push(copy(depth + 1));
    } while (cursor.nextSibling());
    cursor.parent();
    return node;
  }
  return copy(0).children;
}

/**
 * Splits nodes at each separator, and leaves out the empty runs.
 * @param {Syntax[]} nodes
 * @param {string} separator
 */
export function split(nodes, separator = ',') {
  /** @type {Syntax[][]} */
  const runs = [[]];
  for (const node of nodes) {
    if (node.text === separator) runs.push([]);
    else runs[runs.length - 1].push(node);
  }
  return runs.filter((run) => run.length);
}

/**
 * Splits nodes before each of some keywords.
 * @param {Syntax[]} nodes
 * @param {string[]} keywords
 */
export function clauses(nodes, keywords) {
  /** @type {Syntax[][]} */
  const runs = [];
  for (const node of nodes) {
    if (!runs.length || keywords.includes(node.type)) runs.push([]);
    runs[runs.length - 1].push(node);
  }
  return runs;
}

/**
 * @param {Syntax} node
 * @param {string} type
 */
export const childOf = (node, type) => node.children.find((child) => child.type === type);

/** What lies between a node's brackets. @param {Syntax} node */
export const inside = (node) => node.children.slice(1, -1);
