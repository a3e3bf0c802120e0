// Runs each ```js block of the README and docs/ as a module of its own, in a folder that holds
// digits.keras. A block marked ```js fragment needs a page or a file that is not here: it is parsed.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { promisify } from 'node:util';
import { transform } from 'esbuild';
import { DIGITS_MODEL, ROOT } from '../support/digits.js';

const folder = mkdtempSync(join(tmpdir(), 'kerasm-docs-'));
after(() => rmSync(folder, { recursive: true }));
mkdirSync(join(folder, 'node_modules'));
symlinkSync(ROOT, join(folder, 'node_modules/kerasm'));
cpSync(DIGITS_MODEL, join(folder, 'digits.keras'));

const docs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
const pages = ['README.md', 'examples/README.md', ...docs.map((name) => `docs/${name}`)];
const read = (page) => readFileSync(join(ROOT, page), 'utf8');

for (const page of pages) {
  const text = read(page);
  for (const { 1: fragment, 2: code, index } of text.matchAll(/^```js( fragment)?\n(.*?)^```/gms)) {
    const line = text.slice(0, index).split('\n').length;
    test(`the example at ${page}:${line} ${fragment ? 'parses' : 'runs'}`, async () => {
      if (fragment) return assert.doesNotReject(transform(code));
      writeFileSync(join(folder, 'example.mjs'), code);
      const options = { cwd: folder, timeout: 120_000 };
      await assert.doesNotReject(promisify(execFile)(process.execPath, ['example.mjs'], options));
    });
  }

  test(`the links in ${page} lead somewhere`, () => {
    const prose = text.replace(/^```.*?^```/gms, '').replace(/`[^`]*`/g, '');
    const targets = [...prose.matchAll(/\]\((?!\w+:|#)([^)#]+)/g)].map(([, target]) => target);
    assert.deepEqual(
      targets.filter((target) => !existsSync(join(ROOT, dirname(page), target))),
      [],
    );
  });
}

test('the README lists every page of docs/', () => {
  assert.deepEqual(
    docs.filter((name) => !read('README.md').includes(`(docs/${name})`)),
    [],
  );
});
