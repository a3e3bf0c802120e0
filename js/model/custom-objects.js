import { badArgument, quote } from './structures.js';

/** @typedef {import('../engine/engine.js').Engine} Engine */
/** @typedef {Record<string, import('./custom-layers.js').CustomObject | import('./tracer.js').TracedClass>} CustomObjects */

/**
 * The caller's code for one model and its sub-models.
 * @typedef {object} Host
 * @property {Map<string, any>} objects
 * @property {Map<string, any>} memos What was worked out for each layer.
 * @property {number} depth How many calls into these models are running.
 * @property {(() => void)[]} postponed Changes that wait for those to end.
 * @property {((status: number, message: string, cause: unknown) => void) | undefined} onProblem
 */

/** In `customObjects`, a listener that makes loading go on past each layer that cannot run. */
export const ON_PROBLEM = Symbol();

/** @type {Map<number, {users: number, held: {deref(): Host | undefined}}>} */
const hosts = new Map();
let lastId = 0;

/** @type {typeof import('./custom-layers.js').serveCustomLayers} */
let serveCustomLayers;

/** Fetches the code that runs custom layers, which most pages never need. Await it before registering. */
export async function prepareCustomObjects() {
  ({ serveCustomLayers } = await import('./custom-layers.js'));
}

/** @param {number} id */
const findHost = (id) => /** @type {Host} */ (hosts.get(id)?.held.deref());

/** A class with `call` computes on typed arrays, whatever else it has. @param {any} object */
export const isTraced = (object) => object?.prototype?.trace && !object.prototype.call;

/** @param {string} key @param {any} object */
export function checkCustomObject(key, object) {
  if (typeof object?.call !== 'function') {
    badArgument(`The custom layer ${quote(key)} must be a function, or have a call method.`);
  }
}

/**
 * @param {Engine} engine
 * @param {CustomObjects} [customObjects]
 * @param {boolean} [evenIfEmpty]
 * @returns {number} The id by which the core asks for them; 0 for none.
 */
export function registerCustomObjects(engine, customObjects, evenIfEmpty) {
  const objects = new Map(Object.entries(customObjects ?? {}));
  const onProblem = /** @type {any} */ (customObjects)?.[ON_PROBLEM];
  if (!objects.size && !onProblem && !evenIfEmpty) return 0;
  for (const [key, object] of objects) checkCustomObject(key, object);
  serveCustomLayers(engine, findHost);
  const host = { objects, memos: new Map(), depth: 0, postponed: [], onProblem };
  hosts.set(++lastId, { users: 0, held: { deref: () => host } });
  return lastId;
}

/**
 * Hands the host to a model. From then on only models hold it, since its code may hold them.
 * @param {number} id
 */
export function adoptHost(id) {
  const entry = hosts.get(id);
  if (!entry) return undefined;
  const host = findHost(id);
  if (!entry.users++ && globalThis.WeakRef) entry.held = new WeakRef(host);
  return host;
}

/** @param {number} id */
export function releaseCustomObjects(id) {
  const entry = hosts.get(id);
  if (entry && --entry.users <= 0) hosts.delete(id);
}
