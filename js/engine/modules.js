import { KerasmError } from './errors.js';
import { hasNodeModules, nodeModule } from './platform.js';

/** @typedef {'core'|'full'|'graph'|'python'|'threads'|'gpu'} Flavor */
/** @typedef {string | URL | BufferSource | WebAssembly.Module | Response | null | undefined} WasmSource */
/** @typedef {(fileName: string) => WasmSource | Promise<WasmSource>} WasmLocator */

/**
 * Spelled out, because this is the form that bundlers recognise as an asset.
 * @type {Record<string, () => URL>}
 */
const PACKAGED = {
  core: () => new URL('../dist/kerasm-core.wasm', import.meta.url),
  full: () => new URL('../dist/kerasm-full.wasm', import.meta.url),
  graph: () => new URL('../dist/kerasm-graph.wasm', import.meta.url),
  python: () => new URL('../dist/kerasm-python.wasm', import.meta.url),
  threads: () => new URL('../dist/kerasm-threads.wasm', import.meta.url),
  'core-relaxed': () => new URL('../dist/kerasm-core-relaxed.wasm', import.meta.url),
  'full-relaxed': () => new URL('../dist/kerasm-full-relaxed.wasm', import.meta.url),
  'graph-relaxed': () => new URL('../dist/kerasm-graph-relaxed.wasm', import.meta.url),
  'python-relaxed': () => new URL('../dist/kerasm-python-relaxed.wasm', import.meta.url),
  'threads-relaxed': () => new URL('../dist/kerasm-threads-relaxed.wasm', import.meta.url),
};

/** Instructions that take three vectors, each padded to three bytes. */
const BITSELECT = [253, 210, 0];
const RELAXED_MADD = [253, 133, 2];

/** Validates a module whose one function uses this instruction. @param {number[]} instruction */
function hostRuns(instruction) {
  const header = [0, 97, 115, 109, 1, 0, 0, 0];
  const types = [1, 6, 1, 96, 1, 123, 1, 123];
  const code = [10, 13, 1, 11, 0, 32, 0, 32, 0, 32, 0, ...instruction, 11];
  return globalThis.WebAssembly?.validate(
    new Uint8Array([...header, ...types, 3, 2, 1, 0, ...code]),
  );
}

/**
 * @param {string} fileName
 * @param {any} cause
 */
function loadFailure(fileName, cause) {
  const advice = /CSP|Security/.test(cause)
    ? "Allow 'wasm-unsafe-eval'."
    : 'Serve it beside the package, or supply it with the `wasm` option.';
  return new KerasmError('wasm', `Cannot load ${fileName}: ${cause?.message}. ${advice}`, {
    cause,
  });
}

/**
 * @param {NonNullable<WasmSource>} source
 * @returns {Promise<WebAssembly.Module>}
 */
async function compile(source) {
  if (source instanceof WebAssembly.Module) return source;
  if (typeof source === 'string' || source instanceof URL) {
    const isFile = hasNodeModules() && !/^(https?|data|blob):/.test(String(source));
    if (!isFile) return compile(await fetch(source));
    const path = String(source).startsWith('file:') ? new URL(source) : source;
    return compile((await nodeModule('fs')).readFileSync(path));
  }
  // Asked last and by name, because merely touching `Response` makes Node load its HTTP client.
  if ('arrayBuffer' in source) {
    const response = /** @type {Response} */ (source);
    if (!response.ok) throw new Error(`${response.url} gave HTTP ${response.status}`);
    const canStream = response.headers.get('content-type') === 'application/wasm';
    return canStream && WebAssembly.compileStreaming
      ? WebAssembly.compileStreaming(response)
      : compile(await response.arrayBuffer());
  }
  const bytes = /** @type {BufferSource} */ (source);
  return WebAssembly.compile(bytes).catch((error) => {
    const isPage = /^\s*</.test(new TextDecoder().decode(bytes));
    throw isPage ? new Error('the server sent an HTML page instead') : error;
  });
}

/**
 * The best variant of a module that this host runs and `locate` supplies.
 * @param {Flavor} flavor
 * @param {WasmLocator} [locate]
 * @returns {Promise<WebAssembly.Module | undefined>} Nothing when `locate` passes over them all.
 */
export async function compileModule(flavor, locate) {
  for (const variant of hostRuns(RELAXED_MADD) ? [`${flavor}-relaxed`, flavor] : [flavor]) {
    const fileName = `kerasm-${variant}.wasm`;
    try {
      const source = locate ? await locate(fileName) : PACKAGED[variant]();
      if (source) return await compile(source);
    } catch (cause) {
      if (!hostRuns(BITSELECT)) {
        const needed = 'WebAssembly SIMD (Chrome 91, Firefox 89, Safari 16.4)';
        throw new KerasmError('wasm', `This host lacks ${needed}, or has it turned off.`, {
          cause,
        });
      }
      const embedded = !locate && (await import('#embedded/wasm').catch(() => {}))?.default;
      if (embedded) return flavor === 'threads' ? undefined : compile(embedded());
      throw loadFailure(fileName, cause);
    }
  }
  return undefined;
}
