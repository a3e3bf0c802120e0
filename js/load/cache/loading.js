// The `cache` option. A load reads either what the server has now or, offline, only what was kept.
import { Transfer } from '../transfer.js';
import { readFiles, writeFiles } from './store.js';
import { responseOf, Visit } from './visit.js';

/** @typedef {import('../../model/model.js').Model} Model */

/** Those that are addresses on the web, rather than bytes, JSON or Python. @param {unknown[]} sources */
function urlsAmong(sources) {
  const base = globalThis.document?.baseURI ?? globalThis.location?.href ?? 'file:///';
  return sources
    .flatMap((source) => (typeof source === 'string' || source instanceof URL ? `${source}` : []))
    .filter((text) => !/^\s*\{|\n/.test(text))
    .map((text) => new URL(text, base))
    .filter(({ protocol }) => /^https?:/.test(protocol));
}

/**
 * @param {unknown} source
 * @param {Transfer} transfer
 * @param {(source: any, transfer: Transfer) => Promise<Model>} load
 */
export async function loadWithCache(source, transfer, load) {
  const { options } = transfer;
  if (!('caches' in globalThis)) return load(source, transfer);
  const urls = urlsAmong([source, options.weights, options.python].flat());
  if (!urls.length) return load(source, transfer);
  const kept = new Map((await readFiles(urls).catch(() => [])).map((file) => [file.url, file]));

  const visit = new Visit(kept);
  transfer.fetch = (url, init) => visit.fetch(url, init);
  try {
    const model = await load(source, transfer);
    const files = visit.hasDownloaded && (await visit.files());
    if (files) await writeFiles(urls, files).catch(() => {}); // The next visit downloads them again.
    return model;
  } catch (thrown) {
    const { code, cause } = /** @type {any} */ (thrown);
    // A server that refuses the caller, or has no such file, is not offline.
    const isOffline = code === 'network' && (cause || visit.foundServerDown);
    if (!isOffline || !kept.size) throw thrown;
    transfer.close();
    return loadOffline(source, options, kept, load).catch(() => Promise.reject(thrown));
  }
}

/**
 * @param {unknown} source
 * @param {Transfer['options']} options
 * @param {Map<string, import('./store.js').KeptFile>} kept
 * @param {Parameters<typeof loadWithCache>[2]} load
 */
function loadOffline(source, options, kept, load) {
  const transfer = new Transfer(options);
  transfer.fetch = async ({ href }) => {
    const file = kept.get(href);
    return file ? responseOf(file) : new Response(null, { status: 404 });
  };
  return load(source, transfer).finally(() => transfer.close());
}
