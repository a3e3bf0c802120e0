// Bundles the JS layer into js/dist/, beside the wasm modules.
//
// A cold page pays for each round trip, so all that 'kerasm' imports statically goes into one file,
// index.js. Every other file borrows those modules from index.js rather than holding a copy, which
// keeps one engine and one of each class. They pass through one untyped export, the list `_internal`.
import { chmodSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { minify } from 'terser';

/** @typedef {import('esbuild').BuildOptions} BuildOptions */
/** @typedef {import('esbuild').Plugin} Plugin */
/** @typedef {{path: string, name: string, isBorrowed?: boolean}} Lendable An export of a module in index.js. */

const ROOT = fileURLToPath(new URL('../js/', import.meta.url));
const DIST = join(ROOT, 'dist');
const INDEX = join(ROOT, 'index.js');
const SIDE_ENTRIES = ['audio', 'graph', 'image', 'segmentation', 'top-k', 'webgpu', 'worker'];
const KERNELS = join(ROOT, '../src/gpu/kernels');

/** Lending these would add to the first fetch. They hold no state, so 'kerasm/webgpu' has copies. */
const COPIED = /(engine.(dtypes|feeds|layout|modules|ports|run|strings)|model.inputs)\.js$/;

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

/** @param {string} path @returns {Promise<Lendable[]>} */
async function exportsOf(path) {
  const { metafile } = await build({
    ...COMMON,
    entryPoints: [path],
    write: false,
    metafile: true,
  });
  return Object.values(metafile.outputs)[0].exports.map((name) => ({ path, name }));
}

/**
 * Swaps each of index.js's modules for a stand-in that reads its exports from `_internal`.
 * @param {Set<string>} eager
 * @param {Lendable[]} lendable
 * @returns {Plugin}
 */
const borrowFromIndex = (eager, lendable) => ({
  name: 'borrow',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(\.|kerasm$)/ }, (args) => {
      const path = sourceOf(args);
      if (args.namespace === 'borrowed' || path === INDEX) {
        return { path: './index.js', external: true };
      }
      const wantsCopy = COPIED.test(args.importer) || flatName(args.importer).startsWith('webgpu');
      if (!eager.has(path) || (wantsCopy && COPIED.test(path))) return null;
      // Each importer gets its own, since a shared one would become one more file to fetch.
      const suffix = `?${flatName(args.importer)}`;
      return { path: flatName(path), suffix, namespace: 'borrowed', pluginData: path };
    });
    onLoad({ filter: /./, namespace: 'borrowed' }, ({ pluginData: path }) => {
      const lines = lendable.flatMap((item, at) => {
        if (item.path !== path) return [];
        item.isBorrowed = true;
        return `export const ${item.name} = _internal[${at}];`;
      });
      return { contents: `import { _internal } from './index.js'; ${lines.join('')}` };
    });
  },
});

/** Gives the WGSL files, less their comments and most spaces, as one module. @type {Plugin} */
const kernels = {
  name: 'kernels',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^wgsl:kernels$/ }, ({ path }) => ({ path, namespace: 'wgsl' }));
    onLoad({ filter: /./, namespace: 'wgsl' }, () => {
      const texts = readdirSync(KERNELS).map((name) => [
        basename(name, '.wgsl'),
        readFileSync(join(KERNELS, name), 'utf8')
          .replace(/\/\/.*/g, '')
          .replace(/\s*([;,{}()])\s*|\s+/g, (_, mark) => mark ?? ' '),
      ]);
      return { contents: JSON.stringify(Object.fromEntries(texts)), loader: 'json' };
    });
  },
};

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

/** @param {Lendable[]} lendable */
function indexSource(lendable) {
  const imports = lendable.map(
    ({ path, name }, at) => `import { ${name} as item${at} } from ${JSON.stringify(path)};`,
  );
  const items = lendable.map(({ isBorrowed }, at) => (isBorrowed ? `item${at}` : ''));
  return `export * from './index.js'; ${imports.join('')} export const _internal = [${items}];`;
}

mkdirSync(DIST, { recursive: true });
for (const name of readdirSync(DIST)) if (name.endsWith('.js')) rmSync(join(DIST, name));

// A thread of the pool needs none of the model's code, so its script stands alone.
await build({ ...COMMON, format: 'iife', entryPoints: entries([['thread', 'engine/thread.js']]) });
const threadSource = JSON.stringify(readFileSync(join(DIST, 'thread.js'), 'utf8'));
writeFileSync(join(DIST, 'thread-source.js'), `export default ${threadSource};\n`);

const { eager, lazy } = await surveyIndex();
const lendable = (await Promise.all([...eager].map(exportsOf))).flat();
const plugins = [borrowFromIndex(eager, lendable), kernels];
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
  stdin: { contents: indexSource(lendable), resolveDir: ROOT },
});
// Terser takes 5% more off the first fetch than esbuild does.
const { code = '' } = await minify(index.outputFiles[0].text, {
  module: true,
  ecma: 2020,
  compress: { passes: 3, hoist_funs: true, sequences: false },
});
writeFileSync(join(DIST, 'index.js'), code);

for (const name of readdirSync(DIST).filter((name) => name.endsWith('.js'))) {
  const path = join(DIST, name);
  const code = readFileSync(path, 'utf8')
    // Files find their neighbours directly, so the folder can be copied anywhere under any name.
    .replaceAll('"../dist/', '"./')
    // esbuild imports its helpers' chunk everywhere. A user's bundler would warn that this does nothing.
    .replace(/\bimport"\.\/chunk-\w+\.js";/g, '')
    // Minifying drops the comments that stop other bundlers from warning of a computed import.
    .replace(/\bimport\((?=[\w$]+\))/g, 'import(/*webpackIgnore:true*//*@vite-ignore*/');
  writeFileSync(path, `${code.trimEnd()}${NO_SOURCE_LINE}\n`);
}
