import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { fromSource } from './support.js';

const source = readFileSync(new URL('language.py', import.meta.url), 'utf8');
const python = `import keras\n${source}`;
const after = (call) => `(${call}, keras.Sequential([keras.Input((1,)), keras.layers.ReLU()]))[1]`;

for (const [, name] of source.matchAll(/^def (test_\w+)/gm)) {
  test(name, () => assert.doesNotReject(fromSource(python, after(`${name}()`))));
}

test('the comparison that those rely on can fail, and takes no unknown value', async () => {
  await assert.rejects(fromSource(python, after('same([1], [2])')), /\[1\] is not \[2\]/);
  await assert.rejects(fromSource(python, after('same(np.random.rand(), 1)')), /np\.random\.rand/);
});
