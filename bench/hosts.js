// Where contestants run: each in a fresh page of Chromium, or in a fresh Node process.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';

/** @typedef {{call(name: string, ...args: unknown[]): Promise<any>, close(): unknown}} Seat */
/** @typedef {{name: string, engines: string[], models: string, open(): Promise<Seat>, close(): unknown}} Host */

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const IMPORTS = {
  '@litertjs/wasm-utils': '/bench/node_modules/@litertjs/wasm-utils/dist/index.js',
};
const PAGE = `<script type="importmap">${JSON.stringify({ imports: IMPORTS })}</script><body>`;
/** @type {Record<string, string>} */
const TYPES = { '.js': 'text/javascript', '.mjs': 'text/javascript', '.wasm': 'application/wasm' };

/**
 * @param {string} models
 * @param {string[]} execArgv
 * @returns {Host}
 */
function nodeHost(models, execArgv) {
  // Native ONNX Runtime would otherwise report its use to its maker.
  const env = { ...process.env, ORT_DISABLE_TELEMETRY: '1' };
  const open = async () => {
    const child = fork(new URL('contestant.js', import.meta.url), {
      stdio: 'ignore',
      execArgv,
      env,
    });
    const died = once(child, 'exit').then(() => [{ error: 'the process ended' }]);
    /** @type {Seat['call']} */
    const call = async (...command) => {
      child.send(command);
      const [{ result, error }] = await Promise.race([once(child, 'message'), died]);
      if (error) throw new Error(error);
      return result;
    };
    return { call, close: () => child.kill() };
  };
  return {
    name: `Node ${process.versions.node}`,
    engines: ['kerasm', 'native', 'onnx', 'tfjs'],
    models,
    open,
    close() {},
  };
}

/** @param {string} models */
async function startServer(models) {
  const server = createServer((request, response) => {
    response.setHeader('Cross-Origin-Opener-Policy', 'same-origin');
    response.setHeader('Cross-Origin-Embedder-Policy', 'require-corp');
    const { pathname } = new URL(request.url ?? '', 'http://127.0.0.1');
    if (pathname === '/') return response.setHeader('Content-Type', 'text/html').end(PAGE);
    const isModel = pathname.startsWith('/models/');
    const path = isModel ? join(models, pathname.slice('/models'.length)) : join(ROOT, pathname);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return response.writeHead(404).end();
    const type = TYPES[extname(path)] ?? 'application/octet-stream';
    createReadStream(path).pipe(
      response.writeHead(200, { 'Content-Type': type, 'Content-Length': stats.size }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server;
}

/**
 * @param {string} models
 * @param {string[]} v8Flags
 * @param {string[]} [flags] Chromium's own.
 * @returns {Promise<Host>}
 */
async function chromiumHost(models, v8Flags, flags = []) {
  const server = await startServer(models);
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      `--js-flags=${v8Flags.join(' ')}`,
      ...flags,
    ],
  });
  const open = async () => {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${port}/`);
    /** @type {Seat['call']} */
    const call = (name, ...args) =>
      page.evaluate(async (job) => (await import(job.script))[job.name](...job.args), {
        script: '/bench/contestant.js',
        name,
        args,
      });
    return { call, close: () => page.close() };
  };
  const close = () => browser.close().then(() => server.close());
  return {
    name: `Chromium ${browser.version()}`,
    engines: ['kerasm', 'litert', 'onnx', 'tfjs'],
    models: '/models',
    open,
    close,
  };
}

/**
 * Headless Chromium uses a GPU only when told to, and on Linux only through Vulkan.
 * @param {string} models
 * @param {string[]} v8Flags
 */
async function gpuHost(models, v8Flags) {
  const flags = ['--enable-unsafe-webgpu', '--enable-gpu', '--ignore-gpu-blocklist'];
  if (process.platform === 'linux') {
    flags.push('--use-angle=vulkan', '--enable-features=Vulkan', '--disable-vulkan-surface');
  }
  const host = await chromiumHost(models, v8Flags, flags);
  return { ...host, engines: ['kerasm-gpu', 'litert-gpu', 'onnx-gpu', 'tfjs-gpu'] };
}

/** @type {Record<string, (models: string, v8Flags: string[]) => Host | Promise<Host>>} */
export const HOSTS = { chromium: chromiumHost, node: nodeHost, webgpu: gpuHost };
