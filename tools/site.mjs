// Usage: node tools/site.mjs FOLDER [PORT]
// Writes the playground to FOLDER as static files that any host can serve. With a port, serves it.
import { cpSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import sirv from 'sirv';

const WEB = fileURLToPath(new URL('../web/', import.meta.url));
const PACKAGE = join(WEB, '../js/dist');
const [folder, port] = process.argv.slice(2);
const dist = resolve(folder, 'dist');

rmSync(dist, { recursive: true, force: true });
await build({
  entryPoints: {
    main: join(WEB, 'main.js'),
    worker: join(WEB, 'worker/main.js'),
    microphone: join(WEB, 'inputs/microphone.worklet.js'),
    style: join(WEB, 'style.css'),
  },
  outdir: dist,
  bundle: true,
  minify: true,
  splitting: true,
  format: 'esm',
  absWorkingDir: WEB,
  alias: { 'csv-parse/sync': 'csv-parse/browser/esm/sync' },
  conditions: ['production'],
  tsconfigRaw: {},
});
for (const name of ['index.html', 'icon.svg', 'models']) {
  cpSync(join(WEB, name), join(folder, name), { recursive: true });
}
for (const name of readdirSync(PACKAGE).filter((name) => /\.(wasm|txt)$/.test(name))) {
  cpSync(join(PACKAGE, name), join(dist, name));
}
for (const name of ['@dagrejs/dagre', '@zip.js/zip.js', 'csv-parse']) {
  cpSync(
    join(WEB, '../node_modules', name, 'LICENSE'),
    join(dist, `${basename(name)}-LICENSE.txt`),
  );
}

if (port) {
  // Isolation gives the page a finer clock, which the times of small layers need.
  const files = sirv(folder, {
    dev: true,
    setHeaders(response) {
      response.setHeader('Cross-Origin-Opener-Policy', 'same-origin');
      response.setHeader('Cross-Origin-Embedder-Policy', 'require-corp');
    },
  });
  createServer(files).listen(Number(port), '127.0.0.1', () => {
    console.log(`The playground is at http://127.0.0.1:${port}/`);
  });
}
