// Graphs and inputs that must be refused: by name, with no leak, and with the model still usable.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { checkModel } from 'kerasm/graph';
import { liveBytes } from '../endurance/instances.js';
import { assertClose, readCase } from '../support/cases.js';
import { call, constant, define, graph, node, placeholder } from './graphs.js';

const X = placeholder('x', [null]);
const TABLE = node('table', 'HashTableV2', [], {
  key_dtype: 'DT_STRING',
  value_dtype: 'DT_STRING',
});
const PATH = constant('path', [], ['words.txt'], 'DT_STRING');
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));

/** Each function calls the next `width` times. */
const nested = (depth, width) =>
  graph(
    [X, call('y', 'f0', ['x'])],
    times(depth + 1, (level) => {
      const calls = times(level < depth ? width : 0, (at) =>
        call(`c${at}`, `f${level + 1}`, [at ? `c${at - 1}:output:0` : 'x']),
      );
      return define(`f${level}`, calls, calls.length ? `c${width - 1}:output:0` : 'x');
    }),
  );

const REFUSED = [
  [
    'an unknown op',
    graph([X, node('y', 'Frobnicate', ['x'])]),
    'unsupported',
    /"Frobnicate" \(node "y"\)/,
  ],
  [
    'an unknown attribute',
    graph([X, node('y', 'Relu', ['x'], { leak: 1 })]),
    'unsupported',
    /leak/,
  ],
  ['Python', graph([X, node('y', 'EagerPyFunc', ['x'])]), 'unsupported', /calls Python/],
  ['XLA', graph([X, node('y', 'XlaCallModule', ['x'])]), 'unsupported', /calls XLA/],
  [
    'writing a file, through a control input',
    graph([X, node('write', 'WriteFile', ['x', 'x']), node('y', 'Neg', ['x', '^write'])]),
    'unsupported',
    /"WriteFile".*uses files/,
  ],
  [
    'a table from a file that is no asset',
    {
      ...graph([
        placeholder('x', [null], 'DT_STRING'),
        TABLE,
        PATH,
        node('y', 'LookupTableFindV2', ['table', 'x', 'path']),
      ]),
      modelInitializer: {
        node: [TABLE, PATH, node('fill', 'InitializeTableFromTextFileV2', ['table', 'path'])],
      },
    },
    'unsupported',
    /"words.txt".*not among the model's assets/,
  ],
  ['a missing node', graph([X, node('y', 'Neg', ['z'])]), 'bad-graph', /"z"/],
  ['a missing function', graph([X, call('y', 'f', ['x'])]), 'bad-graph', /"f"/],
  [
    'a missing weight',
    graph([X, constant('w', [2]), node('y', 'Mul', ['x', 'w'])]),
    'bad-weights',
    /"w"/,
  ],
  [
    'a cycle',
    graph([X, node('a', 'Add', ['x', 'b']), node('b', 'Neg', ['a']), node('y', 'Neg', ['b'])]),
    'bad-graph',
    /cycle/,
  ],
  [
    'recursion',
    graph([X, call('y', 'f', ['x'])], [define('f', [call('c', 'f', ['x'])], 'c:output:0')]),
    'limit',
    /nested past the limit of 64/,
  ],
  ['calls that double at each level', nested(40, 2), 'limit', /inlined/],
  [
    'endless attributes',
    graph([X, node('y', 'Neg', ['x'], Object.fromEntries(times(257, (at) => [`_${at}`, 1])))]),
    'limit',
    /attributes/,
  ],
];

for (const [name, source, code, message] of REFUSED) {
  test(name, async () => {
    const kept = await loadModel(nested(2, 2)); // keeps the instance
    const before = liveBytes();
    await assert.rejects(loadModel(source), { code, message });
    assert.equal(liveBytes(), before);
    assert.deepEqual([...kept.predict([4]).data], [4]);
    kept.dispose();
  });
}

test('check lists every missing op', async () => {
  const chain = times(30, (at) => node(`n${at}`, `Odd${at}`, [at ? `n${at - 1}` : 'x']));
  const problems = await checkModel(graph([X, ...chain]));
  assert.deepEqual(
    problems.map(({ message }) => /Odd\d+/.exec(message)[0]),
    chain.map(({ op }) => op),
  );
  await assert.rejects(loadModel(graph([X, ...chain])), /Odd9.*\nThere are 20 more/);
});

test('an op in a branch that is never taken does no harm', async () => {
  const model = await loadModel(
    graph([
      X,
      constant('training', [], [false], 'DT_BOOL'),
      node('switch', 'Switch', ['x', 'training']),
      node('odd', 'Frobnicate', ['switch:1']),
      node('y', 'Merge', ['switch:0', 'odd']),
    ]),
  );
  assert.deepEqual([...model.predict([1, 2]).data], [1, 2]);
});

test('maxMemory bounds a graph', async () => {
  const huge = graph([X, constant('w', [1 << 24], [1]), node('y', 'Mul', ['x', 'w'])]);
  await assert.rejects(loadModel(huge, { maxMemory: 1 << 22 }), { code: 'out-of-memory' });
});

test('a NUL in an attribute does not end it', async () => {
  const strip = node('y', 'StaticRegexReplace', ['x'], { pattern: '[\0-\x1f]', rewrite: '' });
  const model = await loadModel(graph([placeholder('x', [null], 'DT_STRING'), strip]));
  assert.deepEqual(model.predict(['a\tb\0c']).data, ['abc']);
});

const scalar = (value) => ({ data: Int32Array.of(value), shape: [] });
const BAD_INPUTS = [
  ['graph-flow/assertion.tf2', [1, -1], /assertion failed: x must not be negative/],
  ['graph-flow/write_at_an_index.tf2', scalar(3), /\b3\b/],
  ['graph-flow/write_at_an_index.tf2', scalar(-1), /-1/],
  ['graph-flow/scattered_and_split.tf2', [[1, 2]], /"x" takes the shape \[4, 2\]/],
  ['graph-flow/state_that_grows.tf2', [1, 2], /takes the shape \[\]/],
  ['graph-flow/sizes_from_data.tf2', ['a'], /takes float32/],
];

for (const [name, input, message] of BAD_INPUTS) {
  test(`${name} refuses ${JSON.stringify(input)}`, async () => {
    const { paths, runs } = readCase(name);
    for (const path of paths) {
      (await loadModel(path)).dispose();
      const before = liveBytes();
      const model = await loadModel(path);
      assert.throws(() => model.predict(input), { code: 'bad-input', message });
      assertClose(model.predict(runs[0].inputs), runs[0].outputs);
      model.dispose();
      assert.equal(liveBytes(), before);
    }
  });
}
