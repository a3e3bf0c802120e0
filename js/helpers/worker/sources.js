// The sources that `loadModel` takes, in forms that survive the trip to a worker.
import { hasNodeModules } from '../../engine/platform.js';

/** A worker would resolve it against its own script. @param {string | URL} url */
export function absolute(url) {
  const base = hasNodeModules() ? undefined : (globalThis.document?.baseURI ?? location.href);
  return base && URL.canParse?.(url, base) !== false ? new URL(url, base).href : String(url);
}

/** By tag, because merely touching `Response` makes Node load its HTTP client. @param {any} source */
const tagOf = (source) => source?.[Symbol.toStringTag];

/**
 * @param {any} source
 * @returns {Promise<any>}
 */
export async function packSource(source) {
  if (source?.then) return packSource(await source);
  if (typeof source === 'string')
    return { value: /^\s*\{/.test(source) ? source : absolute(source) };
  if (source instanceof URL) return { href: source.href };
  if (tagOf(source) === 'Response') {
    const { url, status, statusText } = source;
    return { url, init: { status, statusText }, body: await source.blob() };
  }
  if (tagOf(source) === 'File') {
    return { blob: source.slice(), name: source.name, path: source.webkitRelativePath };
  }
  if (tagOf(source?.[0]) === 'File')
    return { list: await Promise.all(Array.from(source, packSource)) };
  return { value: source };
}

/**
 * The `python` option may also be a list of any sources, or the code itself.
 * @param {any} python
 * @returns {Promise<any>}
 */
export async function packPython(python) {
  if (python?.then) return packPython(await python);
  if (Array.isArray(python)) return { list: await Promise.all(python.map(packPython)) };
  const isCode = typeof python === 'string' && python.includes('\n');
  return isCode ? { value: python } : packSource(python);
}

/**
 * @param {any} packed
 * @returns {any}
 */
export function unpackSource({ value, href, url, init, body, blob, name, path, list }) {
  if (href) return new URL(href);
  if (list) return list.map(unpackSource);
  if (body) {
    return Object.defineProperty(new Response(body.size ? body : null, init), 'url', {
      value: url,
    });
  }
  if (!blob) return value;
  return Object.defineProperty(new File([blob], name), 'webkitRelativePath', { value: path ?? '' });
}
