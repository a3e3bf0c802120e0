// Runs each ```js block of the README and docs/ as a module of its own, in a folder that holds
// digits.keras. A block marked ```js fragment needs a page or a file that is not here: it is parsed.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { transform } from 'esbuild';
import { DIGITS_MODEL, ROOT } from '../support/digits.js';
import { docs, examplesIn, linkedProject, pages, read } from './pages.js';

const folder = linkedProject();
cpSync(DIGITS_MODEL, join(folder, 'digits.keras'));

for (const page of pages) {
  const text = read(page);
  for (const { code, isFragment, line } of examplesIn(page)) {
    test(`the example at ${page}:${line} ${isFragment ? 'parses' : 'runs'}`, async () => {
      if (isFragment) return assert.doesNotReject(transform(code));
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

// Anyone may take the name on npm, and npx runs what it finds there.
test('nothing tells its reader to fetch kerasm from a registry', () => {
  const risky =
    /\b(npx|bunx|dlx|(npm|pnpm|yarn|bun) (add|exec|i|install))( -\S+)* kerasm(?![\w/.-])|npm:kerasm|(\/npm|unpkg.com|esm.sh)\/kerasm/;
  // Walking the folders would follow each example's link to the package, round and round.
  const listing = ['ls-files', '-z', '--', '*.c', '*.html', '*.js', ':!tests'];
  const sources = execFileSync('git', listing, { cwd: ROOT, encoding: 'utf8' }).match(/[^\0]+/g);
  assert.deepEqual(
    [...pages, ...sources].filter((path) => risky.test(read(path))),
    [],
  );
});
