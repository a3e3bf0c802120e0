// Runs every saved model under fixtures/cases against the outputs that Keras gave for it.
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { assertClose, CASES, readCase } from './support/cases.js';

const records = readdirSync(CASES, { recursive: true }).filter((path) =>
  path.endsWith('case.json'),
);

for (const name of records.map(dirname).sort()) {
  test(name, async () => {
    const { paths, runs, tolerance, training } = readCase(name);
    for (const path of paths) {
      const model = await loadModel(path);
      for (const { inputs, outputs } of runs) {
        const got = training ? model.predict(inputs, { training }) : model.predict(inputs);
        assertClose(got, outputs, tolerance);
      }
      model.dispose();
    }
  });
}
