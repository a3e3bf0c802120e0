// What tracing took apart reaches the fused kernels. tests/cases.test.js checks the numbers.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { kernelsOf, nodesOf } from 'kerasm/graph';
import { CASES } from '../support/cases.js';
import { graph, node, open, placeholder } from './graphs.js';

/** By the start of a case's name: the kernels that it must reach, and those that it must not. */
const EXPECTED = [
  [/^(gru_reset_before|lstm_other_gates)/, 'loop', /recurrence/],
  [/^(lstm|gru|simplernn)/, 'recurrence', /loop/],
  [/^attention/, 'attention', /softmax|transpose/],
  [/^layer_norm/, 'standardize', /elementwise|reduce/],
  [/^dilated_depthwise/, 'depthwise', /transpose|pad/],
  [/^(batch_norm|dilated)/, 'convolution', /elementwise|transpose|pad/],
  [/^(gelu|swish|hard_swish)/, 'matmul', /elementwise/],
  [/^near_misses/, 'reduce', /standardize/],
];

for (const name of readdirSync(join(CASES, 'graph-fused'))) {
  test(name, async (t) => {
    const { model } = await open(t, `graph-fused/${name}`);
    const [, wanted, unwanted] = EXPECTED.find(([start]) => start.test(name));
    const kernels = nodesOf(model).flatMap((each) => kernelsOf(model, each).map(({ op }) => op));
    assert(kernels.includes(wanted), kernels.join());
    assert.doesNotMatch(kernels.join(), unwanted);
  });
}

test("a pattern does not reach back past a sub-model's input", async () => {
  const model = await loadModel(
    graph([placeholder('x', [1]), node('gate', 'Sigmoid', ['x']), node('y', 'Mul', ['x', 'gate'])]),
  );
  const cut = model.subModel({ inputs: ['x', 'gate'], outputs: 'y' });
  assert.deepEqual([...cut.predict([[3], [5]]).data], [15]);
});
