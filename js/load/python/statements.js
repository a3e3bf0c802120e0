// Turns Lezer's statements into nodes. `owner` is always the innermost class's name, or ''.
import { callArguments, expression, expressions, items, parameters } from './expressions.js';
import { childOf, clauses, inside, MAX_DEPTH, split, TOO_DEEP, Unreadable } from './grammar.js';
import { mangle, named, node, unsupported } from './nodes.js';

/** @typedef {import('./grammar.js').Syntax} Syntax */
/** @typedef {import('./nodes.js').Node} Node */

/**
 * @param {Syntax[]} nodes
 * @param {string} owner
 */
const optional = (nodes, owner) => (nodes.length ? expressions(nodes, owner) : null);

/** @param {Syntax[]} nodes */
const spelling = (nodes) => nodes.map(({ text }) => text).join('');

/**
 * The block that ends a clause, if there is such a clause.
 * @param {Syntax[] | undefined} clause
 * @param {string} owner
 */
function blockOf(clause, owner) {
  const body = clause?.at(-1);
  return body ? node('block', body, statements(body.children.slice(1), owner)) : null;
}

/**
 * @param {Syntax[][]} branches
 * @param {string} owner
 * @returns {Node}
 */
function conditional([branch, ...rest], owner) {
  const [keyword, condition] = branch;
  if (rest.length > MAX_DEPTH) throw new Unreadable(keyword.line, TOO_DEEP);
  const otherwise =
    rest[0]?.[0].type === 'elif'
      ? node('block', rest[0][0], [conditional(rest, owner)])
      : blockOf(rest[0], owner);
  return node('if', keyword, [expression(condition, owner), blockOf(branch, owner), otherwise]);
}

/**
 * @param {Syntax[]} clause
 * @param {string} owner
 */
function handler(clause, owner) {
  const [type, as, name] = clause.slice(1, -1);
  if (as?.type === ',') throw new Unreadable(as.line);
  const children = [type ? expression(type, owner) : null, blockOf(clause, owner)];
  return named('handler', clause[0], mangle(name?.text ?? '', owner), children);
}

/**
 * The items of a `with`. A list of them in parentheses comes disguised as `~(a := b, c := d)`.
 * @param {Syntax} syntax
 */
function contextsOf(syntax) {
  const nodes = syntax.children.slice(1, -1);
  const list = nodes.length === 1 && nodes[0].text.startsWith(' (') && nodes[0].children[1];
  if (!list || !/^(Tuple|Parenthesized)/.test(list.type)) return split(nodes);
  return split(inside(list)).map(([item]) =>
    childOf(item, 'AssignOp')?.text === 'as' ? item.children : [item],
  );
}

/**
 * @param {Syntax[]} nodes
 * @param {string} owner
 */
const aliases = (nodes, owner) =>
  split(nodes.filter(({ type }) => type !== '(' && type !== ')')).map((run) => {
    const [path, [name] = []] = split(run, 'as');
    const children = [name ? expression(name, owner) : null];
    return named('alias', run[0], mangle(spelling(path), owner), children);
  });

/**
 * @param {Syntax} syntax
 * @param {string} owner
 */
function decorator(syntax, owner) {
  const [, first, ...rest] = syntax.children;
  let value = expression(first, owner);
  for (const part of rest) {
    if (part.type === 'ArgList')
      value = node('call', first, [value, ...callArguments(part, owner)]);
    else if (part.type !== '.') value = named('attr', first, mangle(part.text, owner), [value]);
  }
  return value;
}

/** @type {Record<string, (syntax: Syntax, owner: string) => Node>} */
const READERS = {
  ExpressionStatement: (syntax, owner) =>
    node('expr', syntax, [expressions(syntax.children, owner)]),
  YieldStatement: (syntax, owner) => node('expr', syntax, [expression(syntax, owner)]),
  AssignStatement(syntax, owner) {
    const nodes = syntax.children.filter(({ type }) => type !== 'TypeDef');
    const sides = split(nodes, '=').map((side) => expressions(side, owner));
    return childOf(syntax, 'TypeDef')
      ? node('annassign', syntax, [sides[0], sides[1] ?? null])
      : node('assign', syntax, [sides[sides.length - 1], ...sides.slice(0, -1)]);
  },
  UpdateStatement(syntax, owner) {
    const [target, [operator, ...value]] = clauses(syntax.children, ['UpdateOp']);
    const sides = [expressions(target, owner), expressions(value, owner)];
    return named('augassign', syntax, operator.text.slice(0, -1), sides);
  },
  DeleteStatement: (syntax, owner) => node('del', syntax, items(syntax.children.slice(1), owner)),
  PassStatement: (syntax) => node('pass', syntax),
  BreakStatement: (syntax) => node('break', syntax),
  ContinueStatement: (syntax) => node('continue', syntax),
  ReturnStatement: (syntax, owner) =>
    node('return', syntax, [optional(syntax.children.slice(1), owner)]),
  RaiseStatement(syntax, owner) {
    if (childOf(syntax, ',')) throw new Unreadable(syntax.line);
    return node('raise', syntax, [optional(syntax.children.slice(1, 2), owner)]);
  },
  AssertStatement(syntax, owner) {
    const [condition, message = null] = items(syntax.children.slice(1), owner);
    return node('assert', syntax, [condition, message]);
  },
  ScopeStatement({ children: [keyword, ...names] }, owner) {
    return node(keyword.type, keyword, items(names, owner));
  },
  ImportStatement(syntax, owner) {
    const [[keyword, ...first], second] = clauses(syntax.children, ['import']);
    return second
      ? named('from', keyword, spelling(first), aliases(second.slice(1), owner))
      : node('import', keyword, aliases(first, owner));
  },

  IfStatement: ({ children }, owner) => conditional(clauses(children, ['elif', 'else']), owner),
  WhileStatement(syntax, owner) {
    const [loop, otherwise] = clauses(syntax.children, ['else']);
    const condition = expression(loop[1], owner);
    return node('while', syntax, [condition, blockOf(loop, owner), blockOf(otherwise, owner)]);
  },
  ForStatement(syntax, owner) {
    if (childOf(syntax, 'async')) return unsupported(syntax, 'async for');
    const [target, loop, otherwise] = clauses(syntax.children, ['in', 'else']);
    return node('for', syntax, [
      expressions(target.slice(1), owner),
      expressions(loop.slice(1, -1), owner),
      blockOf(loop, owner),
      blockOf(otherwise, owner),
    ]);
  },
  WithStatement(syntax, owner) {
    if (childOf(syntax, 'async')) return unsupported(syntax, 'async with');
    const contexts = contextsOf(syntax).map((run) =>
      node('item', run[0], [expression(run[0], owner), optional(run.slice(2), owner)]),
    );
    return node('with', syntax, [blockOf(syntax.children, owner), ...contexts]);
  },
  TryStatement(syntax, owner) {
    if (childOf(syntax, '*')) return unsupported(syntax, 'except*');
    const all = clauses(syntax.children, ['except', 'else', 'finally']);
    const led = (/** @type {string} */ keyword) => all.filter(([{ type }]) => type === keyword);
    const blocks = ['try', 'else', 'finally'].map((keyword) => blockOf(led(keyword)[0], owner));
    const handlers = led('except').map((clause) => handler(clause, owner));
    return node('try', syntax, [...blocks, ...handlers]);
  },

  FunctionDefinition(syntax, owner) {
    const name = /** @type {Syntax} */ (childOf(syntax, 'VariableName')).text;
    const params = parameters(/** @type {Syntax} */ (childOf(syntax, 'ParamList')), owner);
    const body = childOf(syntax, 'async')
      ? node('block', syntax, [unsupported(syntax, 'async def')])
      : blockOf(syntax.children, owner);
    return named('def', syntax, mangle(name, owner), [params, body]);
  },
  ClassDefinition(syntax, owner) {
    const name = syntax.children[1].text;
    const list = childOf(syntax, 'ArgList');
    const bases = node('tuple', syntax, list ? callArguments(list, owner) : []);
    return named('class', syntax, mangle(name, owner), [bases, blockOf(syntax.children, name)]);
  },
  DecoratedStatement({ children }, owner) {
    const decorators = children.slice(0, -1).map((child) => decorator(child, owner));
    return [...statements(children.slice(-1), owner)[0], ...decorators];
  },
  MatchStatement: (syntax) => unsupported(syntax, 'a match statement'),
  TypeDefinition: (syntax) => unsupported(syntax, 'a type statement'),
};

/** A docstring, or any other string that stands alone. @param {Syntax} syntax */
const isProse = ({ type, children }) =>
  type === 'ExpressionStatement' && children.length === 1 && children[0].type === 'String';

/**
 * @param {Syntax[]} nodes
 * @param {string} owner
 * @returns {Node[]}
 */
export const statements = (nodes, owner) =>
  nodes
    .flatMap((syntax) => (syntax.type === 'StatementGroup' ? syntax.children : [syntax]))
    .filter((syntax) => syntax.type !== ';' && !isProse(syntax))
    .map((syntax) => READERS[syntax.type](syntax, owner));
