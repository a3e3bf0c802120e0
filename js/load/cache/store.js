// A model's files in the Cache API. They are one entry, which a browser writes whole or not at
// all, so no failure and no other tab can leave files of two versions together.
// An entry is a line of JSON that lists the files, and then their bytes.

/**
 * @typedef {object} KeptFile
 * @property {string} url As it was asked for.
 * @property {string} finalUrl After any redirects.
 * @property {Record<string, string>} headers Those that tell its version.
 * @property {Blob} body
 */

const CACHE_NAME = 'kerasm';
const LIST_BYTES = 'Kerasm-List-Bytes';

/** Not the model's own URL, where a service worker would find it. @param {URL[]} urls */
const keyOf = (urls) => new URL(`/.kerasm/${encodeURIComponent(urls.join(' '))}`, urls[0]);

/**
 * @param {URL[]} urls Those that the caller named.
 * @returns {Promise<KeptFile[]>}
 */
export async function readFiles(urls) {
  const entry = await (await caches.open(CACHE_NAME)).match(keyOf(urls));
  if (!entry) return [];
  const whole = await entry.blob();
  let end = Number(entry.headers.get(LIST_BYTES));
  /** @type {(Omit<KeptFile, 'body'> & {size: number})[]} */
  const list = JSON.parse(await whole.slice(0, end).text());
  const files = list.map(({ size, ...file }) => {
    end += size;
    return { ...file, body: whole.slice(end - size, end) };
  });
  return end === whole.size ? files : [];
}

/**
 * @param {URL[]} urls
 * @param {KeptFile[]} files
 */
export async function writeFiles(urls, files) {
  const cache = await caches.open(CACHE_NAME);
  const list = new Blob([
    `${JSON.stringify(files.map(({ body, ...file }) => ({ ...file, size: body.size })))}\n`,
  ]);
  const whole = new Blob([list, ...files.map(({ body }) => body)]);
  // The old version goes even if the new one does not fit.
  await cache.delete(keyOf(urls));
  await cache.put(keyOf(urls), new Response(whole, { headers: { [LIST_BYTES]: `${list.size}` } }));
}
