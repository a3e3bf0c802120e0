// TensorLists whose length changes.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { constant, graph, node, placeholder } from './graphs.js';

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
