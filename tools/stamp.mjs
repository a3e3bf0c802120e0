// Usage: node tools/stamp.mjs write|check
// js/dist is committed, with a hash of the sources that it was made from and one of its own files.
// Rebuilding to compare would not do: the bytes vary with the version of the toolchain.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';

const STAMP = 'js/dist/sources.sha256';

/** @param {string} folder @returns {string[]} */
const filesUnder = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .flatMap((entry) => {
      const path = `${folder}/${entry.name}`;
      return entry.isDirectory() ? filesUnder(path) : path;
    });

/** @param {string[]} paths */
function digest(paths) {
  const hash = createHash('sha256');
  for (const path of paths.sort()) {
    const bytes = readFileSync(path);
    hash.update(`${path}\0${bytes.length}\0`).update(bytes);
  }
  return hash.digest('hex');
}

const files = [
  'Makefile',
  'package-lock.json',
  ...['src', 'include', 'js', 'tools'].flatMap(filesUnder),
];
const sources = files.filter((path) => !path.startsWith('js/dist/'));
const built = files.filter((path) => path.startsWith('js/dist/') && path !== STAMP);
const stamp = `${digest(sources)} sources\n${digest(built)} js/dist\n`;

if (process.argv[2] === 'write') {
  writeFileSync(STAMP, stamp);
} else if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === stamp) {
  console.log('js/dist was made from these sources.');
} else {
  console.error('js/dist was not made from these sources. Run `make modules`, and commit js/dist.');
  process.exitCode = 1;
}
