import { KerasmError } from '../engine/errors.js';
import { explain } from './transfer.js';

/** @typedef {import('./files.js').SourceFile} SourceFile */
/** @typedef {import('./transfer.js').Transfer} Transfer */

/**
 * For messages: without the query, which may be a secret.
 * @param {URL} url
 */
const shown = (url) => (url.host ? `${url.origin}${url.pathname}` : `${url.protocol} URL`);

/**
 * @param {URL} url
 * @param {Transfer} transfer
 * @param {boolean} isTrusted Whether the caller's headers and credentials may go there.
 */
async function request(url, transfer, isTrusted) {
  const init = isTrusted ? transfer.options.requestInit : undefined;
  try {
    return await (transfer.fetch ?? fetch)(url, { ...init, signal: transfer.signal });
  } catch (cause) {
    throw explain('network', `Cannot fetch ${shown(url)}`, cause);
  }
}

/**
 * Looks beside the URL that was asked for, and then beside the one that it redirected to.
 * @param {string} path
 * @param {URL[]} bases
 * @param {Transfer} transfer
 * @param {string} origin The one that the caller named.
 */
async function openBeside(path, bases, transfer, origin) {
  for (const base of bases) {
    // Escaped, so that nothing in a manifest's path is read as a scheme, a query or a dot.
    const url = new URL(`./${path.split('/').map(encodeURIComponent).join('/')}`, base);
    url.search = base.search;
    const response = await request(url, transfer, url.origin === origin);
    if (response.status !== 404) return fileOfResponse(response, transfer, url, origin);
    response.body?.cancel().catch(() => {});
  }
  return undefined;
}

/**
 * @param {Response} response
 * @param {Transfer} transfer
 * @param {URL} [asked]
 * @param {string} [origin]
 * @returns {Promise<SourceFile>}
 */
export async function fileOfResponse(response, transfer, asked, origin = asked?.origin) {
  const final = response.url ? new URL(response.url) : undefined;
  const url = asked ?? final;
  const where = url ? shown(url) : 'The response';
  if (!response.ok) {
    const status = `${response.status} ${response.statusText}`.trim();
    throw new KerasmError('network', `${where} gave HTTP ${status}.`);
  }
  const name = (url?.host && url.pathname.split('/').pop()) || 'response';
  const expected = Math.max(Number(response.headers.get('content-length')) || 0, 0);
  const file = await transfer.receive(name, response.body, expected).catch((cause) => {
    throw explain('network', `The download of ${where} is incomplete`, cause);
  });
  if (url?.host) {
    const bases = final && response.redirected && asked ? [asked, final] : [url];
    // A caller's own response may have been redirected to a host that they never named.
    const trusted = origin ?? (response.redirected ? '' : url.origin);
    file.open = (path) => openBeside(path, bases, transfer, trusted);
  }
  return file;
}

/**
 * @param {string | URL} address
 * @param {Transfer} transfer
 */
export async function fileOfUrl(address, transfer) {
  const url = new URL(address, globalThis.document?.baseURI ?? globalThis.location?.href);
  return fileOfResponse(await request(url, transfer, true), transfer, url);
}
