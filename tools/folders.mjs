// Usage: llvm-nm --extern-only --print-file-name --format=posix OBJECT... | node folders.mjs
// Checks that each folder of src/ uses only those below it, by symbol and by #include, and that it
// declares only what it defines.
import { readdirSync, readFileSync } from 'node:fs';

/** From the lowest to the highest. */
const FOLDERS = [
  'base',
  'ir',
  'passes',
  'cpu',
  'gpu',
  'runtime',
  'tensor',
  'functions',
  'formats',
  'python',
  'keras',
  'tensorflow',
  'api',
  'native',
  'modules',
];
const KERNELS = 'cpu/kernels/';

/** @param {string} path Within src/. */
const folderOf = (path) => path.split('/')[0];
/** @type {(user: string, used: string) => boolean} */
const isAbove = (user, used) => FOLDERS.indexOf(folderOf(used)) > FOLDERS.indexOf(folderOf(user));

/** @type {string[]} */
const faults = [];

const symbols = [...readFileSync(0, 'utf8').matchAll(/\/src\/(\S+)\.o: (\S+) (\w)/g)].map(
  ([, path, name, kind]) => ({ path: `${path}.c`, name, isDefined: kind !== 'U' }),
);
const homes = new Map(symbols.filter((s) => s.isDefined).map(({ name, path }) => [name, path]));
if (!homes.size) faults.push('No symbols were given.');

for (const { path, name, isDefined } of symbols) {
  const home = homes.get(name);
  if (!isDefined && home && isAbove(path, home)) faults.push(`${path} uses ${name}, of ${home}`);
}

for (const path of readdirSync('src', { recursive: true, encoding: 'utf8' })) {
  if (!FOLDERS.includes(folderOf(path))) faults.push(`${path} is in no known folder`);
  if (!/\.[ch]$/.test(path)) continue;
  const source = readFileSync(`src/${path}`, 'utf8');
  for (const [, header] of source.matchAll(/^#include ["<](.*)[">]/gm)) {
    const hasIntrinsics = /simd(128)?\.h$/.test(header);
    if (isAbove(path, header) || (hasIntrinsics && !path.startsWith(KERNELS))) {
      faults.push(`${path} includes ${header}`);
    }
  }
  // Only a declaration or a definition starts a line with a word.
  for (const [, name] of source.matchAll(/^\w[\w *]*?\b(km_\w+)\(/gm)) {
    const home = homes.get(name) ?? path;
    if (folderOf(home) !== folderOf(path)) faults.push(`${path} declares ${name}, of ${home}`);
  }
}

for (const fault of faults) console.error(`src/${fault}`);
process.exitCode = faults.length ? 1 : 0;
