import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as graph from 'kerasm/graph';

const JUNK = [undefined, null, -1, 1.5, 'text', true, [], [null], {}, 5n];

test('any junk argument gives a result or a KerasmError', async () => {
  const g = await graph.createBuilder();
  const x = g.input({ shape: [2] });
  const dense = g.layer('Dense', { units: 2 });
  const y = dense(x);
  const model = g.model({ inputs: x, outputs: y });
  const [node] = graph.producers(y);
  const same = (value) => value;
  const calls = [
    [graph, 'createBuilder', {}],
    [graph, 'walkBackward', y, { where: same, within: [node], stopAt: x }],
    [graph, 'mapSubgraph', y, { sources: x, allowedInputs: x }],
    [graph, 'containingScope', node, { kind: 'loop', stopAt: undefined }],
    [graph, 'kernelsOf', model, node, [[1, 2]]],
    [graph, 'findPath', x, y],
    ...['nodesOf', 'producers', 'consumers', 'inputNodes', 'constantValue'].map((name) => [
      graph,
      name,
      x,
    ]),
    [g, 'input', { shape: [2], dtype: 'int32', name: undefined }],
    [g, 'layer', 'Dense', { units: 2, weights: undefined }],
    [g, 'layer', model, { name: undefined }],
    [{ dense }, 'dense', x, { after: x, training: false }],
    [g, 'op', 'sum', x, { axis: 1 }],
    [g, 'constant', 1, 'float32'],
    [g, 'variable', 1, { dtype: 'float32' }],
    [g, 'cond', g.training, () => x, () => y, { name: undefined }],
    [g, 'whileLoop', () => true, same, [x], { maxIterations: 1 }],
    [g, 'model', { inputs: x, outputs: y }],
    [model, 'predict', { data: [1, 2], shape: [1, 2] }, { training: false, mask: undefined }],
    [model, 'predict', { indices: [0, 1], values: [1], shape: [1, 2] }],
    [model, 'profile', null, {}],
    [model, 'subModel', { inputs: x, outputs: y }],
    [model, 'addMetric', y, 'score'],
    ...['computeMask', 'computeLosses', 'computeOutputShape', 'getLayer', 'setWeights'].map(
      (name) => [model, name, null],
    ),
  ];
  const escaped = new Set();
  for (const [target, name, ...args] of calls) {
    for (const [at, arg] of args.entries()) {
      const keys = arg?.constructor === Object && arg !== x && arg !== y ? Object.keys(arg) : [];
      const spoilt = JUNK.flatMap((junk) => [
        junk,
        ...keys.map((key) => ({ ...arg, [key]: junk })),
      ]);
      for (const value of spoilt) {
        try {
          await target[name](...args.with(at, value));
        } catch (error) {
          if (error.name !== 'KerasmError') escaped.add(`${name} ${at}: ${error}`);
        }
      }
    }
  }
  assert.deepEqual([...escaped], []);
  assert.deepEqual(model.predict([[1, 2]]).shape, [1, 2]);
});
