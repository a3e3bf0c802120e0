// TensorLists whose length changes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { constant, define, graph, node, placeholder } from './graphs.js';

const SHAPE = constant('shape', [1], [1], 'DT_INT32');
const EMPTY = node('empty', 'EmptyTensorList', ['shape']);

test('a write past the end does not bring back an item that was dropped', async () => {
  const model = await loadModel(
    graph([
      placeholder('x', [1]),
      SHAPE,
      EMPTY,
      constant('index', [], [1], 'DT_INT32'),
      node('pushed', 'TensorListPushBack', ['empty', 'x']),
      node('popped', 'TensorListPopBack', ['pushed', 'shape']),
      node('written', 'TensorListSetItem', ['popped', 'index', 'x'], {
        resize_if_index_out_of_bounds: true,
      }),
      node('y', 'TensorListStack', ['written', 'shape']),
    ]),
  );
  assert.deepEqual([...model.predict([5]).data], [0, 5]);
});

test('a loop may replace an empty list with a longer one', async () => {
  const isShort = [
    constant('two', [], [2], 'DT_INT32'),
    node('length', 'TensorListLength', ['x']),
    node('less', 'Less', ['length:length:0', 'two:output:0']),
  ];
  const refill = [
    constant('rows', [2, 1], [3, 4]),
    node('list', 'TensorListFromTensor', ['rows:output:0']),
  ];
  const model = await loadModel(
    graph(
      [
        SHAPE,
        EMPTY,
        node('loop', 'While', ['empty'], {
          cond: { func: { name: 'is_short' } },
          body: { func: { name: 'refill' } },
        }),
        node('y', 'TensorListStack', ['loop', 'shape']),
      ],
      [define('is_short', isShort, 'less:z:0'), define('refill', refill, 'list:output_handle:0')],
    ),
  );
  assert.deepEqual(model.outputs[0].shape, [null, 1]);
  assert.deepEqual([...model.predict({}).data], [3, 4]);
});
