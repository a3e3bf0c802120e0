// The tree that the core is handed for Python source. Each expected tree is the one CPython makes.
import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { readPython } from '../../js/load/python/sources.js';
import { Transfer } from '../../js/load/transfer.js';

async function read(python, architecture) {
  const transfer = new Transfer({});
  try {
    return JSON.parse(await readPython(python, architecture, transfer));
  } finally {
    transfer.close();
  }
}

const statementsOf = async (source) => (await read(source)).modules[0].tree.slice(3);

/** A node as `kind:text(children)`, with names and integers bare and null as `_`. */
function show(node) {
  if (!node) return '_';
  const [kind, , text, ...children] = node;
  if (kind === 'name' || kind === 'int') return String(text);
  if (kind === 'str') return `'${text}'`;
  const head = text === null ? kind : `${kind}:${text}`;
  return children.length ? `${head}(${children.map(show).join(' ')})` : head;
}

const shown = async (source) => (await statementsOf(source)).map(show).join('; ');
const code = (source) => ({ cell_type: 'code', source });
const BROKEN = 'unsupported:a syntax error';

const EXPRESSIONS = [
  ['a < b <= c', 'compare(a link:<(b) link:<=(c))'],
  ['(a < b) < c', 'compare(compare(a link:<(b)) link:<(c))'],
  ['a is not b not in c', 'compare(a link:is not(b) link:not in(c))'],
  ['not a == b and c or not d', 'or(and(unary:not(compare(a link:==(b))) c) unary:not(d))'],
  ['a or not b and c', 'or(a and(unary:not(b) c))'],
  ['-a ** -b ** c * d', 'binary:*(unary:-(binary:**(a unary:-(binary:**(b c)))) d)'],
  ['a - b - c @ d', 'binary:-(binary:-(a b) binary:@(c d))'],
  ['a | b ^ c & d << e', 'binary:|(a binary:^(b binary:&(c binary:<<(d e))))'],
  ['a if not b else c if d else e', 'ifexp(unary:not(b) a ifexp(d c e))'],
  ['lambda x=1: a if x else b', 'lambda:<lambda>(params(param:x(1)) block(return(ifexp(x a b))))'],
  ['a, *b', 'tuple(a star(b))'],
  ['x[1:, ::2, ..., None]', 'index(x tuple(slice(1 _ _) slice(_ _ 2) ellipsis none))'],
  ['x[0,].y', 'attr:y(index(x tuple(0)))'],
  ['f(a, *b, c=True, **d)', 'call(f a star(b) keyword:c(true) dstar(d))'],
  ['f(a for a, *b in c if a)', 'call(f comp:generator(a each(tuple(a star(b)) c) when(a)))'],
  ['{a: b for a in c}', 'comp:dict(pair(a b) each(a c))'],
  ['[{}, {a}, {a: 1, **b}, ()]', 'list(dict set(a) dict(pair(a 1) dstar(b)) tuple)'],
  ['(n := 1)', 'walrus(n 1)'],
  ['[255., 1.e-2, .5, 0xE, 0o17, 1_000]', 'list(float:255 float:0.01 float:0.5 14 15 1000)'],
  ['[1j, 9007199254740993]', 'list(unsupported:a complex number unsupported:a number this large)'],
  [String.raw`'\x41\101\u00e9\t\d' r'\n' "2. print"`, "'AA\u00e9\t\\d\\n2. print'"],
  [String.raw`'\0'`, 'unsupported:a string with a NUL, a surrogate or a named character'],
  ['"a" f"{{{b!s:>{c}}"', "fstring('a{' format:s(b fstring('>' format:(c _))))"],
  [
    'f"{a = }{b * 2.:=^9}"',
    "fstring('a = ' format:r(a _) format:(binary:*(b float:2) fstring('=^9')))",
  ],
  [String.raw`rf"\{a}"`, "fstring('\\' format:(a _))"],
  ['map(print, a)', 'call(map print a)'],
];

for (const [source, expected] of EXPRESSIONS) {
  test(`the expression ${source}`, async () => {
    assert.equal(show((await read('\n', source)).architecture), expected);
  });
}

const STATEMENTS = [
  ['a = b, c = 1, 2', 'assign(tuple(1 2) a tuple(b c))'],
  ['a //= 2; b: int; c: int = 1', 'augassign://(a 2); annassign(b _); annassign(c 1)'],
  ['"""Prose."""\ndel a, b[0]\nassert a, b', 'del(a index(b 0)); assert(a b)'],
  ['import a.b as c, d', 'import(alias:a.b(c) alias:d(_))'],
  ['from ..a import (b as c,)\nfrom . import *', 'from:..a(alias:b(c)); from:.(alias:*(_))'],
  [
    'if a: b\nelif c: pass\nelse: d',
    'if(a block(expr(b)) block(if(c block(pass) block(expr(d)))))',
  ],
  ['for a, b in c, d: break\nelse: pass', 'for(tuple(a b) tuple(c d) block(break) block(pass))'],
  ['while a:\n  continue\n   ', 'while(a block(continue) _)'],
  ['with a as (b, c), d as e.f: pass', 'with(block(pass) item(a tuple(b c)) item(d attr:f(e)))'],
  ['with (\n  a as b,\n  c,\n):\n  d\n  e', 'with(block(expr(d) expr(e)) item(a b) item(c _))'],
  ['with(a).b as c: pass', 'with(block(pass) item(attr:b(a) c))'],
  [
    'try: pass\nexcept A as e: raise B from e\nexcept: raise\nfinally: pass',
    'try(block(pass) _ block(pass) handler:e(A block(raise(B))) handler:(_ block(raise(_))))',
  ],
  [
    '@a.b(1)\n\n@c\ndef f(p: int, /, *, q=1, **r) -> int:\n  global g\n  yield',
    'def:f(params(param:p(_) param:*(_) param:q(1) param:**r(_)) ' +
      'block(global(g) expr(yield(_))) call(attr:b(a) 1) c)',
  ],
  [
    'class _A(B, m=__c):\n  def __f(__p): return __p.__q(__k=__p.__len__)',
    'class:_A(tuple(B keyword:m(__c)) block(def:_A__f(params(param:_A__p(_)) ' +
      'block(return(call(attr:_A__q(_A__p) keyword:__k(attr:__len__(_A__p))))))))',
  ],
  ['match a:\n  case 1: pass', 'unsupported:a match statement'],
  [
    '\ufeffif a:\r\n\tb = 1 + \\\r\n2\r\n\f\r\n\tc\r\n',
    'if(a block(assign(binary:+(1 2) b) expr(c)) _)',
  ],
];

for (const [source, expected] of STATEMENTS) {
  test(`the statements ${JSON.stringify(source)}`, async () => {
    assert.equal(await shown(`${source}\n`), expected);
  });
}

test('a node has the line that it starts on', async () => {
  const [assignment] = await statementsOf('"""\n"""\n# (\nx = [\n  a,\n  b]\n');
  const list = ['list', 4, null, ['name', 5, 'a'], ['name', 6, 'b']];
  assert.deepEqual(assignment, ['assign', 4, null, list, ['name', 4, 'x']]);
});

test('a statement that does not parse costs no other', async () => {
  const faults = [
    'x = f(1,\n  2',
    'x = "open',
    'print "old"',
    'x = 1)',
    'x = 017',
    'if a:\n    b\n  c',
  ];
  for (const fault of faults) {
    assert.equal(
      await shown(`a = 1\n${fault}\nb = (\n2)\n`),
      `assign(1 a); ${BROKEN}; assign(2 b)`,
    );
  }
});

test('a broken definition keeps its name, and a class its other members', async () => {
  const source = 'class A(B):\n  n = 1\n  @d\n  def f(x):\n    x +\n  def __g(x): pass\n';
  assert.equal(
    await shown(source),
    `class:A(tuple(B) block(assign(1 n) def:f(params(param:x(_)) block(${BROKEN}) d) ` +
      'def:_A__g(params(param:x(_)) block(pass))))',
  );
  assert.match(JSON.stringify(await statementsOf(source)), /"unsupported",5,/);
  assert.equal(
    await shown('class A(B:\n  pass\nb\n'),
    `def:A(params(param:*args(_) param:**kwargs(_)) block(${BROKEN})); expr(b)`,
  );
});

test('a statement may be 150 levels deep, and no more', async () => {
  const nested = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}\nb\n`;
  assert.match(await shown(nested(149)), /^expr\(list\(/);
  const sum = `${'a + '.repeat(5000)}a\nb\n`;
  const branches = `if a: pass\n${'elif a: pass\n'.repeat(10000)}b\n`;
  for (const source of [nested(150), nested(2000), sum, branches]) {
    assert.equal(await shown(source), 'unsupported:nesting deeper than 150 levels; expr(b)');
  }
});

test("a notebook's lines count cells, and leave out what is not Python", async () => {
  const cells = [
    { cell_type: 'markdown', source: 'prose' },
    code(["!echo it's ( \\\n", '  more\n', '%matplotlib inline\n', 'a?\n', 'a']),
    code('%%bash\nls'),
    code('%%time\nb'),
    code('  c\n  %time d'),
  ];
  const lines = (await statementsOf({ cells })).map((node) => `${show(node[3])} ${node[1]}`);
  assert.deepEqual(lines, ['a 200005', 'b 400002', 'c 500001', 'd 500002']);
});

test('a magic is told from Python that looks like one', async () => {
  const cases = [
    ['if a:\n  !ls', 'if(a block(pass) _)'],
    ['a = !ls', 'assign(unsupported:a shell command or magic a)'],
    ['(a\n%b\n!= c)', 'expr(compare(binary:%(a b) link:!=(c)))'],
    ['a \\\n%b', 'expr(binary:%(a b))'],
    ['a = """\n!ls"""', "assign('\n!ls' a)"],
  ];
  for (const [source, tree] of cases) assert.equal(await shown({ cells: [code(source)] }), tree);
});

test('each kind of source is read, and a notebook is told by its content', async () => {
  const notebook = JSON.stringify({ cells: [code('a')] }, null, 1);
  const bytes = new TextEncoder().encode('a');
  const sources = [notebook, new File([notebook], 'x.py'), new Response('a'), bytes];
  for (const source of sources) assert.equal(await shown(source), 'expr(a)');
});

test('a module is named by its stem, and by its folders where stems collide', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'kerasm-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const paths = ['train.py', 'a/util.py', 'b/util.py', 'b/__init__.py'].map((name) => {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, '');
    return path;
  });
  const { modules, architecture } = await read([pathToFileURL(paths[0]), ...paths.slice(1)]);
  assert.deepEqual(
    modules.map(({ name, file }) => `${name} ${file}`),
    ['train train.py', 'a.util util.py', 'b.util util.py', 'b __init__.py'],
  );
  assert.equal(architecture, null);
  await assert.rejects(read(folder), { code: 'bad-argument', message: /is a folder/ });
});

test('a File may be named by its path, and a source or the list may be a promise', async () => {
  const files = ['a/train.py', 'a/b/__init__.py'].map((name) => new File([''], name));
  const { modules } = await read(Promise.resolve([...files, Promise.resolve('a\n')]));
  assert.deepEqual(
    modules.map(({ name }) => name),
    ['train', 'b', 'text'],
  );
  await assert.rejects(read(undefined, 'model'), { message: /needs the `python` option/ });
});

test('statements that are parsed apart are counted, in files, cells and broken classes', async () => {
  const cells = Array(3).fill(code('(\n'.repeat(4000)));
  for (const source of ['(\n'.repeat(100_000), { cells }, `class A:\n${' (\n'.repeat(10_000)}`]) {
    await assert.rejects(read(source), { code: 'limit', message: /10000 top-level statements/ });
  }
});

test('what is not Python, or is too much of it, is refused', async () => {
  await assert.rejects(read([]), { code: 'bad-argument' });
  await assert.rejects(read(new Uint8Array(8)), { code: 'bad-file', message: /neither Python/ });
  await assert.rejects(read({ class_name: 'Model' }), { code: 'bad-file' });
  await assert.rejects(read('{"cells": [\n'), { code: 'bad-file', message: /notebook/ });
  await assert.rejects(read('a\n'.repeat(1_000_001)), { code: 'limit', message: /2000000/ });
  for (const architecture of ['f(', 'a = 1', '', 3]) {
    await assert.rejects(read('\n', architecture), { code: 'bad-argument', message: /expression/ });
  }
});
