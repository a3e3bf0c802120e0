// Runs the frozen graphs that tests/fixtures/generate/op_kit.py writes, against TensorFlow's results.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { loadModel } from 'kerasm';
import { assertClose, decode } from './cases.js';

function bareIfAlone(stored) {
  const tensors = decode(stored);
  return Object.keys(tensors).length === 1 ? Object.values(tensors)[0] : tensors;
}

/** The cases of fixtures/NAME.json.gz, by name. A run without `outputs` fails in TensorFlow. */
export function readOpCases(name) {
  const path = new URL(`../fixtures/${name}.json.gz`, import.meta.url);
  const prepare = ({ graph, runs, tolerance = 1e-6 }) => ({
    bytes: Buffer.from(graph, 'base64'),
    load: () => loadModel(Buffer.from(graph, 'base64')),
    runs: runs.map((run) => ({
      inputs: bareIfAlone(run.inputs),
      outputs: run.outputs && bareIfAlone(run.outputs),
    })),
    tolerance,
  });
  const stored = Object.entries(JSON.parse(gunzipSync(readFileSync(path))));
  return Object.fromEntries(stored.map(([key, each]) => [key, prepare(each)]));
}

/** A test for each case. All its runs share one model, so a failure must leave that usable. */
export function testOpCases(cases) {
  for (const [name, { load, runs, tolerance }] of Object.entries(cases)) {
    test(name, async () => {
      const model = await load();
      for (const [at, { inputs, outputs }] of runs.entries()) {
        const predict = () => model.predict(inputs);
        if (outputs) assertClose(predict(), outputs, tolerance, `feed ${at}`);
        else assert.throws(predict, { name: 'KerasmError' }, `feed ${at} must fail`);
      }
      model.dispose();
    });
  }
}
