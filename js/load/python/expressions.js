// Turns Lezer's expressions into nodes. `owner` is always the innermost class's name, or ''.
import { clauses, inside, split, Unreadable } from './grammar.js';
import { number, string } from './literals.js';
import { mangle, named, node, unsupported } from './nodes.js';

/** @typedef {import('./grammar.js').Syntax} Syntax */
/** @typedef {import('./nodes.js').Node} Node */

/** Stands for what a notebook's shell line gives. Lezer takes it as a name; Python would not. */
export const SHELL_OUTPUT = '\ue000';

/**
 * An item of a list, a dict or a call.
 * @param {Syntax[]} run
 * @param {string} owner
 * @returns {Node}
 */
function item(run, owner) {
  const [first, second, third] = run;
  if (!second) return expression(first, owner);
  if (first.type === '*') return node('star', first, [expression(second, owner)]);
  if (first.type === '**') return node('dstar', first, [expression(second, owner)]);
  if (run.length !== 3) throw new Unreadable(first.line);
  const value = expression(third, owner);
  if (second.text === '=') return named('keyword', first, first.text, [value]);
  return node(second.text === ':' ? 'pair' : 'walrus', first, [expression(first, owner), value]);
}

/**
 * @param {Syntax[]} nodes
 * @param {string} owner
 */
export const items = (nodes, owner) => split(nodes).map((run) => item(run, owner));

/**
 * One expression, or the tuple that commas make.
 * @param {Syntax[]} nodes
 * @param {string} owner
 */
export const expressions = (nodes, owner) =>
  nodes.some(({ type }) => type === ',')
    ? node('tuple', nodes[0], items(nodes, owner))
    : item(nodes, owner);

/**
 * @param {Syntax} syntax
 * @param {string} kind
 * @param {string} owner
 */
function comprehension(syntax, kind, owner) {
  const [element, ...rest] = clauses(inside(syntax), ['async', 'for', 'if']);
  if (rest.some(([{ type }]) => type === 'async')) return unsupported(syntax, 'async for');
  const steps = rest.map(([keyword, ...nodes]) => {
    const last = expression(nodes[nodes.length - 1], owner);
    return keyword.type === 'if'
      ? node('when', keyword, [last])
      : node('each', keyword, [expressions(nodes.slice(0, -2), owner), last]);
  });
  return named('comp', syntax, kind, [item(element, owner), ...steps]);
}

/**
 * @param {Syntax} list
 * @param {string} owner
 */
export const callArguments = (list, owner) =>
  list.children.some(({ type }) => type === 'for')
    ? [comprehension(list, 'generator', owner)]
    : items(inside(list), owner);

/**
 * @param {Syntax} list
 * @param {string} owner
 */
export function parameters(list, owner) {
  const nodes = list.children.filter(({ type }) => !['(', ')', 'TypeDef'].includes(type));
  const params = split(nodes).map((run) => {
    const stars = run[0].text.startsWith('*') ? run[0].text : '';
    const [name, , fallback] = stars ? run.slice(1) : run;
    const text = stars + mangle(name?.text ?? '', owner);
    return named('param', run[0], text, [fallback ? expression(fallback, owner) : null]);
  });
  return node('params', list, params);
}

/** @param {Syntax} token */
const isComparison = ({ type }) => ['CompareOp', 'in', 'is', 'not'].includes(type);

/** Whether it is an `and`, an `or`, a `not` or a comparison. @param {Syntax} syntax */
const isTest = ({ type, children: [first, second] }) =>
  type === 'UnaryExpression'
    ? first.type === 'not'
    : type === 'BinaryExpression' && second.type !== 'ArithOp' && second.type !== 'BitOp';

/**
 * Lezer lets `not` take all that follows it, and nests `a < b < c`, so these are grouped afresh.
 * @param {Syntax} syntax
 * @param {string} owner
 */
function test(syntax, owner) {
  /** @type {(syntax: Syntax) => Syntax[]} */
  const flatten = (part) => (isTest(part) ? part.children.flatMap(flatten) : [part]);
  const tokens = flatten(syntax);
  let at = 0;

  function comparison() {
    const start = tokens[at++];
    const first = expression(start, owner);
    const links = [];
    while (at < tokens.length && isComparison(tokens[at])) {
      const operator = tokens[at++];
      let { text } = operator;
      if (text === '<>') throw new Unreadable(operator.line);
      if (text === 'not' || (text === 'is' && tokens[at].type === 'not')) {
        text += ` ${tokens[at++].text}`;
      }
      links.push(named('link', operator, text, [expression(tokens[at++], owner)]));
    }
    return links.length ? node('compare', start, [first, ...links]) : first;
  }

  /** @returns {Node} */
  const negation = () =>
    tokens[at].type === 'not' ? named('unary', tokens[at++], 'not', [negation()]) : comparison();

  /**
   * @param {string} operator
   * @param {() => Node} operand
   */
  function chain(operator, operand) {
    const start = tokens[at];
    let left = operand();
    while (tokens[at]?.type === operator) {
      at++;
      left = node(operator, start, [left, operand()]);
    }
    return left;
  }

  return chain('or', () => chain('and', negation));
}

/** @type {Record<string, (syntax: Syntax, owner: string) => Node>} */
const READERS = {
  VariableName(syntax, owner) {
    if (syntax.text === 'yield') return node('yield', syntax, [null]); // in disguise
    if (syntax.text === SHELL_OUTPUT) return unsupported(syntax, 'a shell command or magic');
    return named('name', syntax, mangle(syntax.text, owner));
  },
  Number: number,
  String: (syntax, owner) => string([syntax], (nodes) => expressions(nodes, owner)),
  FormatString: (syntax, owner) => READERS.String(syntax, owner),
  ContinuedString: ({ children }, owner) => string(children, (nodes) => expressions(nodes, owner)),
  None: (syntax) => node('none', syntax),
  Boolean: (syntax) => node(syntax.text.toLowerCase(), syntax),
  Ellipsis: (syntax) => node('ellipsis', syntax),

  ParenthesizedExpression: (syntax, owner) => item(inside(syntax), owner),
  TupleExpression: (syntax, owner) => node('tuple', syntax, items(inside(syntax), owner)),
  ArrayExpression: (syntax, owner) => node('list', syntax, items(inside(syntax), owner)),
  SetExpression: (syntax, owner) => node('set', syntax, items(inside(syntax), owner)),
  DictionaryExpression: (syntax, owner) => node('dict', syntax, items(inside(syntax), owner)),
  ComprehensionExpression: (syntax, owner) => comprehension(syntax, 'generator', owner),
  ArrayComprehensionExpression: (syntax, owner) => comprehension(syntax, 'list', owner),
  SetComprehensionExpression: (syntax, owner) => comprehension(syntax, 'set', owner),
  DictionaryComprehensionExpression: (syntax, owner) => comprehension(syntax, 'dict', owner),

  MemberExpression(syntax, owner) {
    const [value, subscript, property] = syntax.children;
    const object = expression(value, owner);
    return property
      ? named('attr', syntax, mangle(property.text, owner), [object])
      : node('index', syntax, [object, expressions(inside(subscript), owner)]);
  },
  Slice(syntax, owner) {
    /** @type {(Node | null)[]} */
    const bounds = [null, null, null];
    let at = 0;
    for (const child of syntax.children) {
      if (child.type === ':') at++;
      else bounds[at] = expression(child, owner);
    }
    return node('slice', syntax, bounds);
  },
  CallExpression(syntax, owner) {
    const [callee, list] = syntax.children;
    return node('call', syntax, [expression(callee, owner), ...callArguments(list, owner)]);
  },

  UnaryExpression(syntax, owner) {
    if (isTest(syntax)) return test(syntax, owner);
    const [{ text: operator }, operand] = syntax.children;
    const value = expression(operand, owner);
    // Both of these reach Lezer disguised as `~`.
    if (operator === ' ') return value;
    if (operator === '*') return node('star', syntax, [value]);
    return named('unary', syntax, operator, [value]);
  },
  BinaryExpression(syntax, owner) {
    if (isTest(syntax)) return test(syntax, owner);
    const [left, { text: operator }, right] = syntax.children;
    return named('binary', syntax, operator, [expression(left, owner), expression(right, owner)]);
  },
  ConditionalExpression(syntax, owner) {
    const [yes, , condition, , no] = syntax.children;
    const parts = [condition, yes, no].map((part) => expression(part, owner));
    return node('ifexp', syntax, parts);
  },
  LambdaExpression(syntax, owner) {
    const [, list, , value] = syntax.children;
    const body = node('block', syntax, [node('return', syntax, [expression(value, owner)])]);
    return named('lambda', syntax, '<lambda>', [parameters(list, owner), body]);
  },
  NamedExpression: ({ children }, owner) => item(children, owner),
  YieldExpression(syntax, owner) {
    const [, ...rest] = syntax.children;
    return rest[0].type === 'from'
      ? node('yieldfrom', syntax, [expression(rest[1], owner)])
      : node('yield', syntax, [expressions(rest, owner)]);
  },
  YieldStatement: (syntax, owner) => READERS.YieldExpression(syntax, owner),
  AwaitExpression: (syntax) => unsupported(syntax, 'await'),
};

/**
 * @param {Syntax} syntax
 * @param {string} owner
 * @returns {Node}
 */
export function expression(syntax, owner) {
  const read = READERS[syntax.type];
  if (!read) throw new Unreadable(syntax.line);
  return read(syntax, owner);
}
