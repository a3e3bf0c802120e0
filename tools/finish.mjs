// Usage: node tools/finish.mjs CJSON_DIR EMSCRIPTEN_ROOT
// Adds to js/dist what a published package needs beyond its code: CommonJS entries, stand-ins
// for assets, and notices.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';

const ROOT = fileURLToPath(new URL('../js/', import.meta.url));
const [cjson, emscripten] = process.argv.slice(2);

/** @type {(name: string, text: string) => void} */
const write = (name, text) => writeFileSync(join(ROOT, 'dist', name), text);

// `require` loads the same ES module as `import`, so the two share one engine. They share one set
// of declarations too, marked as CommonJS because either kind of module can import those.
write('types/package.json', '{ "type": "commonjs" }\n');
for (const file of readdirSync(ROOT).filter((name) => name.endsWith('.js'))) {
  const name = file.slice(0, -'.js'.length);
  write(`${name}.cjs`, `module.exports = require('./${file}');\n`);
  const types = `/// <reference lib="esnext.disposable" />\nexport * from './types/${file}';\n`;
  for (const suffix of ['d.ts', 'd.cts']) write(`${name}.${suffix}`, types);
}

// esbuild and Rollup copy no assets, so a bundle that finds its files missing falls back on these:
// the python module, which runs every model, and the worker's script. package.json's "imports" gives
// the empty one to Node and to the bundlers that do copy assets, which set "production" or
// "development".
const wasm = gzipSync(readFileSync(join(ROOT, 'dist/kerasm-python.wasm')), { level: 9 });
/** Its text is what ships. @param {string} base64 */
function unpack(base64) {
  const gzipped = new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]);
  return new Response(gzipped.stream().pipeThrough(new DecompressionStream('gzip')));
}
write('embedded-none.js', 'export default undefined;\n');
write(
  'embedded-wasm.js',
  `export const base64 = '${wasm.toString('base64')}';
export default () => (${unpack})(base64);\n`,
);
const [script] = buildSync({
  entryPoints: [join(ROOT, 'dist/model.worker.js')],
  bundle: true,
  minify: true,
  format: 'esm',
  external: ['node:*', '#embedded/*'],
  tsconfigRaw: {},
  write: false,
}).outputFiles;
const [before, after] = script.text.split('import("#embedded/wasm")');
write(
  'embedded-worker.js',
  `import { base64 } from './embedded-wasm.js';
export default ${JSON.stringify(`${before}Promise.resolve({default:()=>(${unpack})("`)} + base64 + ${JSON.stringify(`")})${after}`)};\n`,
);

const notices = [
  ['cJSON, in the wasm modules', join(cjson, 'LICENSE')],
  ["Emscripten's runtime, in the wasm modules", join(emscripten, 'LICENSE')],
  ['musl, in the wasm modules', join(emscripten, 'system/lib/libc/musl/COPYRIGHT')],
  ['csv-parse, in cli.js', join(ROOT, '../node_modules/csv-parse/LICENSE')],
  ['@streamparser/json, in cli.js', join(ROOT, '../node_modules/@streamparser/json/LICENSE')],
  ['libjpeg-turbo and LodePNG, in the decoders of pictures', join(ROOT, '../tools/decoders.txt')],
  ...['python', 'lr', 'common'].map((name) => [
    `@lezer/${name}, in load-python-sources.js and embedded-worker.js`,
    join(ROOT, `../node_modules/@lezer/${name}/LICENSE`),
  ]),
].map(([title, path]) => `# ${title}\n\n${readFileSync(path, 'utf8').trim()}\n`);
write('NOTICES.txt', notices.join('\n\n'));
