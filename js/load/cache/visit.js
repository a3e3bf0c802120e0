// One load's requests, each answered by the kept file if the server still has that version.

/** @typedef {import('./store.js').KeptFile} KeptFile */

const VERSION_HEADERS = ['etag', 'last-modified', 'content-length'];

/** @param {Response} response */
const versionOf = ({ headers }) =>
  Object.fromEntries([...headers].filter(([name]) => VERSION_HEADERS.includes(name)));

/**
 * @param {KeptFile} file
 * @param {Response} response
 */
function isSameVersion({ headers: kept }, response) {
  if (!response.ok) return response.status === 304;
  const now = versionOf(response);
  if (kept.etag) return now.etag === kept.etag;
  const [was, is] = [kept, now].map((headers) => headers['content-length']);
  return now['last-modified'] === kept['last-modified'] && (!was || !is || was === is);
}

/** As the network gave it. @param {KeptFile} file */
export const responseOf = ({ url, finalUrl, body }) =>
  Object.defineProperties(new Response(body, { headers: { 'Content-Length': `${body.size}` } }), {
    url: { value: finalUrl },
    redirected: { value: finalUrl !== url },
  });

/**
 * An answer that shows the file to be unchanged or brings its new bytes, or else nothing. Another
 * origin is asked with HEAD, since a conditional request needs a preflight, which most hosts refuse.
 * @param {KeptFile} file
 * @param {RequestInit} init
 */
async function revalidate(file, init) {
  const { url } = file;
  const { etag } = file.headers;
  const isConditional = etag && new URL(url).origin === globalThis.origin;
  const headers = new Headers(init.headers);
  if (isConditional) headers.set('If-None-Match', etag);
  const method = isConditional ? 'GET' : 'HEAD';
  const response = await fetch(url, { ...init, method, headers, cache: 'no-store' }).catch(
    () => {},
  );
  return response && (isConditional || isSameVersion(file, response)) ? response : undefined;
}

export class Visit {
  /** Whether any file came from the network. */
  hasDownloaded = false;
  /** Whether a server answered that it cannot serve just now. */
  foundServerDown = false;
  /** @type {Map<string, Promise<KeptFile | undefined>>} */
  #used = new Map();
  #hasChanged = false;
  #kept;

  /** @param {Map<string, KeptFile>} kept By URL. */
  constructor(kept) {
    this.#kept = kept;
  }

  /**
   * @param {URL} url
   * @param {RequestInit} init
   */
  async fetch({ href: url }, init) {
    const answer = await this.#keptOrFetched(url, init);
    if (!(answer instanceof Response)) {
      this.#used.set(url, Promise.resolve(answer));
      return responseOf(answer);
    }
    this.foundServerDown ||= answer.status >= 500;
    if (answer.ok) {
      this.hasDownloaded = true;
      const facts = {
        url,
        finalUrl: answer.redirected ? answer.url : url,
        headers: versionOf(answer),
      };
      const copy = answer.clone().blob();
      const file = copy.then((body) => ({ ...facts, body })).catch(() => undefined);
      this.#used.set(url, file);
    }
    return answer;
  }

  /** All that the load read, or nothing if there was no room to copy one. */
  async files() {
    const files = await Promise.all(this.#used.values());
    return files.every((file) => file !== undefined) ? files : undefined;
  }

  /**
   * @param {string} url
   * @param {RequestInit} init
   * @returns {Promise<KeptFile | Response>}
   */
  async #keptOrFetched(url, init) {
    // After a manifest changes, no old shard is believed, here or in the browser's own cache.
    if (this.#hasChanged) return fetch(url, { ...init, cache: 'reload' });
    const file = this.#kept.get(url);
    const hasVersion = file?.headers.etag || file?.headers['last-modified'];
    if (!hasVersion) return fetch(url, { ...init, cache: 'no-cache' });

    const response =
      (await revalidate(file, init)) ?? (await fetch(url, { ...init, cache: 'reload' }));
    if (isSameVersion(file, response)) {
      response.body?.cancel().catch(() => {});
      return file;
    }
    this.#hasChanged = true;
    return response;
  }
}
