// Bundles the JS layer into js/dist/, beside the wasm modules.
//
// A cold page pays for each round trip, so all that 'kerasm' imports statically goes into one file,
// index.js. Every other file borrows those modules from index.js rather than holding a copy, which
// keeps one engine and one of each class. They pass through a single untyped export, `_internal`.
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { minify } from 'terser';

/** @typedef {import('esbuild').BuildOptions} BuildOptions */
/** @typedef {import('esbuild').Plugin} Plugin */

const ROOT = fileURLToPath(new URL('../js/', import.meta.url));
const DIST = join(ROOT, 'dist');
const INDEX = join(ROOT, 'index.js');
const SIDE_ENTRIES = ['audio', 'graph', 'image', 'segmentation', 'top-k', 'worker'];

/** Above an uncaught error Node prints its line of source, here a whole file, unless that holds this. */
const NO_SOURCE_LINE = '//node-do-not-add-exception-line';

/** @type {BuildOptions} */
const COMMON = {
  absWorkingDir: ROOT,
  outdir: DIST,
  bundle: true,
  minify: true,
  format: 'esm',
  target: 'es2022',
  platform: 'browser',
  external: ['node:*', '#embedded/*'],
  alias: { kerasm: './index.js', '@lezer/highlight': '../tools/no-highlight.mjs' },
  // Lezer would otherwise read the environment, and print its every step if LOG says so.
  define: { 'process.env.LOG': '""' },
  loader: { '.wasm': 'binary' },
  tsconfigRaw: {},
  logLevel: 'warning',
};

/** Maps output names to sources. @param {string[][]} pairs */
const entries = (pairs) =>
  Object.fromEntries(pairs.map(([name, source]) => [name, resolve(ROOT, source)]));

/** The name in js/dist/ of a module that loads on demand. @param {string} path */
const flatName = (path) => relative(ROOT, path).replace(/\.js$/, '').replace(/[\\/]/g, '-');

/** @param {import('esbuild').OnResolveArgs} args */
const sourceOf = ({ path, resolveDir }) => (path === 'kerasm' ? INDEX : resolve(resolveDir, path));

/** The modules that index.js imports statically and on demand. */
async function surveyIndex() {
  const { metafile } = await build({
    ...COMMON,
    entryPoints: [INDEX],
    write: false,
    metafile: true,
  });
  const eager = new Set([INDEX]);
  const lazy = new Set();
  for (const path of eager) {
    for (const edge of metafile.inputs[relative(ROOT, path).replaceAll('\\', '/')].imports) {
      if (edge.external) continue;
      (edge.kind === 'dynamic-import' ? lazy : eager).add(resolve(ROOT, edge.path));
    }
  }
  return { eager, lazy: [...lazy].filter((path) => !eager.has(path)) };
}

/** @param {string} path */
async function exportsOf(path) {
  const { metafile } = await build({
    ...COMMON,
    entryPoints: [path],
    write: false,
    metafile: true,
  });
  return Object.values(metafile.outputs)[0].exports;
}

/**
 * Swaps each of index.js's modules for a stand-in that reads its exports from `_internal`.
 * @param {Set<string>} eager
 * @param {Map<string, string[]>} borrowed filled with each such module's exports
 * @returns {Plugin}
 */
const borrowFromIndex = (eager, borrowed) => ({
  name: 'borrow',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(\.|kerasm$)/ }, (args) => {
      const path = sourceOf(args);
      if (args.namespace === 'borrowed' || path === INDEX) {
        return { path: './index.js', external: true };
      }
      if (!eager.has(path)) return null;
      // Each importer gets its own, since a shared one would become one more file to fetch.
      const suffix = `?${flatName(args.importer)}`;
      return { path: flatName(path), suffix, namespace: 'borrowed', pluginData: path };
    });
    onLoad({ filter: /./, namespace: 'borrowed' }, async ({ pluginData: path }) => {
      const names = borrowed.get(path) ?? (await exportsOf(path));
      borrowed.set(path, names);
      return {
        contents: `import { _internal } from './index.js';
          export const { ${names} } = _internal;`,
      };
    });
  },
});

/** @param {string[]} lazy @returns {Plugin} */
const leaveOut = (lazy) => ({
  name: 'leave-out',
  setup({ onResolve }) {
    onResolve({ filter: /^\./ }, (args) => {
      const path = sourceOf(args);
      return lazy.includes(path) ? { path: `./${flatName(path)}.js`, external: true } : null;
    });
  },
});

/** @param {Map<string, string[]>} borrowed */
function indexSource(borrowed) {
  const modules = [...borrowed].sort(([a], [b]) => (a < b ? -1 : 1));
  const imports = modules.map(([path], at) => `import * as m${at} from ${JSON.stringify(path)};`);
  const all = modules.flatMap(([, names]) => names);
  const shared = all.find((name, at) => all.indexOf(name) !== at);
  if (shared) throw new Error(`Two of the modules in index.js export "${shared}".`);
  const fields = modules.flatMap(([, names], at) => names.map((name) => `${name}: m${at}.${name}`));
  return `export * from './index.js'; ${imports.join('')} export const _internal = { ${fields} };`;
}

mkdirSync(DIST, { recursive: true });
for (const name of readdirSync(DIST)) if (name.endsWith('.js')) rmSync(join(DIST, name));

// A thread of the pool needs none of the model's code, so its script stands alone.
await build({ ...COMMON, format: 'iife', entryPoints: entries([['thread', 'engine/thread.js']]) });
const threadSource = JSON.stringify(readFileSync(join(DIST, 'thread.js'), 'utf8'));
writeFileSync(join(DIST, 'thread-source.js'), `export default ${threadSource};\n`);

const { eager, lazy } = await surveyIndex();
/** @type {Map<string, string[]>} */
const borrowed = new Map();
const plugins = [borrowFromIndex(eager, borrowed)];
const workerScripts = readdirSync(ROOT, { recursive: true, encoding: 'utf8' }).filter((path) =>
  path.endsWith('.worker.js'),
);

// esbuild leaves line ends in templates, and each file must be one line for NO_SOURCE_LINE.
const supported = { 'template-literal': false };

await Promise.all([
  build({
    ...COMMON,
    plugins,
    supported,
    splitting: true,
    entryPoints: entries([
      ...SIDE_ENTRIES.map((name) => [name, `${name}.js`]),
      ...workerScripts.map((path) => [basename(path, '.js'), path]),
      ...lazy.map((path) => [flatName(path), path]),
    ]),
  }),
  build({
    ...COMMON,
    // The decoders of pictures are large, so the command line holds no copy of them.
    plugins: [leaveOut([join(ROOT, 'image.js')]), ...plugins],
    supported,
    platform: 'node',
    entryPoints: entries([['cli', 'cli/main.js']]),
  }),
]);
chmodSync(join(DIST, 'cli.js'), 0o755);

const index = await build({
  ...COMMON,
  write: false,
  plugins: [leaveOut(lazy)],
  stdin: { contents: indexSource(borrowed), resolveDir: ROOT },
});
// Terser takes 5% more off the first fetch than esbuild does.
const { code = '' } = await minify(index.outputFiles[0].text, {
  module: true,
  compress: { passes: 3 },
});
writeFileSync(join(DIST, 'index.js'), code);

for (const name of readdirSync(DIST).filter((name) => name.endsWith('.js'))) {
  const path = join(DIST, name);
  const code = readFileSync(path, 'utf8')
    // Files find their neighbours directly, so the folder can be copied anywhere under any name.
    .replaceAll('"../dist/', '"./')
    // Minifying drops the comments that stop other bundlers from warning of a computed import.
    .replace(/\bimport\((?=[\w$]+\))/g, 'import(/*webpackIgnore:true*//*@vite-ignore*/');
  writeFileSync(path, `${code.trimEnd()}${NO_SOURCE_LINE}\n`);
}
