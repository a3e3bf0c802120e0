// The README and docs/, their blocks of code, and a folder to try those in.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after } from 'node:test';
import { ROOT } from '../support/digits.js';

export const docs = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
export const pages = ['README.md', 'examples/README.md', ...docs.map((name) => `docs/${name}`)];
export const read = (page) => readFileSync(join(ROOT, page), 'utf8');

/** Each block of code in one language, with the line of its opening fence and the heading that it stands under. */
export function examplesIn(page, language = 'js') {
  const text = read(page);
  const block = new RegExp(`^\`{3}${language}( fragment)?\n(.*?)^\`{3}`, 'gms');
  return Array.from(text.matchAll(block), (match) => {
    const before = text.slice(0, match.index).split('\n');
    const heading = before.findLast((line) => line.startsWith('## '))?.slice(3);
    return { code: match[2], isFragment: Boolean(match[1]), line: before.length, heading };
  });
}

/** A project that has this checkout as its `kerasm`. It is removed once the tests are done. */
export function linkedProject() {
  const folder = mkdtempSync(join(tmpdir(), 'kerasm-docs-'));
  after(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(ROOT, join(folder, 'node_modules/kerasm'));
  return folder;
}
