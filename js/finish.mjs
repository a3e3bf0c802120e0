// Usage: node js/finish.mjs CJSON_DIR EMSCRIPTEN_ROOT
// Adds to js/dist what a published package needs beyond its code: CommonJS entries and notices.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('.', import.meta.url));
const [cjson, emscripten] = process.argv.slice(2);

/** @type {(name: string, text: string) => void} */
const write = (name, text) => writeFileSync(join(ROOT, 'dist', name), text);

// `require` loads the same ES module as `import`, so the two share one engine. They share one set
// of declarations too, marked as CommonJS because either kind of module can import those.
write('types/package.json', '{ "type": "commonjs" }\n');
for (const file of readdirSync(ROOT).filter((name) => name.endsWith('.js'))) {
  const name = file.slice(0, -'.js'.length);
  write(`${name}.cjs`, `module.exports = require('./${file}');\n`);
  for (const suffix of ['d.ts', 'd.cts'])
    write(`${name}.${suffix}`, `export * from './types/${file}';\n`);
}

const notices = [
  ['cJSON, in the wasm modules', join(cjson, 'LICENSE')],
  ["Emscripten's runtime, in the wasm modules", join(emscripten, 'LICENSE')],
  ['musl, in the wasm modules', join(emscripten, 'system/lib/libc/musl/COPYRIGHT')],
  ['Papa Parse, in cli.js', join(ROOT, '../node_modules/papaparse/LICENSE')],
].map(([title, path]) => `# ${title}\n\n${readFileSync(path, 'utf8').trim()}\n`);
write('NOTICES.txt', notices.join('\n\n'));
