// Reads a script one statement at a time. What does not parse is marked, and never guessed at.
import { KerasmError } from '../../engine/errors.js';
import { expressions } from './expressions.js';
import { MAX_DEPTH, parse, TOO_DEEP, Unreadable } from './grammar.js';
import { indentOf, splitDefinition, statementSpans } from './lines.js';
import { isDeeperThan, mangle, named, node, unsupported } from './nodes.js';
import { statements } from './statements.js';

/** @typedef {import('./lines.js').Span} Span */
/** @typedef {import('./nodes.js').Node} Node */

/** How many statements one load has parsed apart. @typedef {{statements: number}} Tally */

/** Each costs a start of the parser, however short it is. */
const MAX_STATEMENTS = 10_000;

/**
 * @param {Span} span
 * @param {string} owner The class that it is a member of, or ''.
 * @returns {Node[] | Unreadable}
 */
function attempt({ text, line }, owner) {
  const code = text.trimEnd();
  try {
    // An indented statement parses only as part of a block.
    const syntax = indentOf(code)
      ? parse(`if 1:\n${code}`, line - 1)[0].children[2].children.slice(1)
      : parse(code, line);
    const nodes = statements(syntax, owner);
    const levels = owner ? MAX_DEPTH - 2 : MAX_DEPTH;
    return nodes.some((tree) => isDeeperThan(tree, levels))
      ? new Unreadable(line, TOO_DEEP)
      : nodes;
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}

/**
 * Keeps the sound members of a class, and the name of anything else that is defined, so that the
 * fault is reported only where it is reached.
 * @param {Span} span
 * @param {string} owner
 * @param {Unreadable} fault
 * @param {Tally} tally
 * @returns {Node}
 */
function salvage(span, owner, fault, tally) {
  const marker = unsupported(fault, fault.message);
  const definition = splitDefinition(span);
  if (!definition) return marker;
  const { keyword, name, header, body } = definition;
  const emptied = attempt({ text: `${header}${indentOf(header)} pass`, line: span.line }, owner);
  if (emptied instanceof Unreadable || (keyword === 'class' && owner)) {
    const anything = ['*args', '**kwargs'].map((text) => named('param', definition, text, [null]));
    const parts = [node('params', definition, anything), node('block', definition, [marker])];
    return named('def', definition, mangle(name, owner), parts);
  }
  const [tree] = emptied;
  const members = keyword === 'class' ? readStatements(body, tally, name) : [];
  tree[4] = node('block', definition, members.length ? members : [marker]);
  return tree;
}

/**
 * @param {Span} source
 * @param {Tally} tally
 * @param {string} owner
 * @returns {Node[]}
 */
export function readStatements(source, tally, owner = '') {
  const spans = statementSpans(source);
  tally.statements += spans.length;
  if (tally.statements > MAX_STATEMENTS) {
    throw new KerasmError(
      'limit',
      `The Python source is past the limit of ${MAX_STATEMENTS} top-level statements.`,
    );
  }
  return spans.flatMap((span) => {
    const read = attempt(span, owner);
    return read instanceof Unreadable ? [salvage(span, owner, read, tally)] : read;
  });
}

/**
 * Throws `Unreadable` for anything but one expression.
 * @param {string} text
 */
export function readExpression(text) {
  const [statement, ...more] = parse(text.trim(), 1);
  if (statement?.type !== 'ExpressionStatement' || more.length) throw new Unreadable(1);
  const tree = expressions(statement.children, '');
  if (isDeeperThan(tree, MAX_DEPTH)) throw new Unreadable(1, TOO_DEEP);
  return tree;
}
