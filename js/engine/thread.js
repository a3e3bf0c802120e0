// The whole program of one thread of the pool, in a page or in Node. The bundler makes a file of it,
// and also the text that workers.js holds. It reports once it runs, and then for each job it takes.
import { CALLBACKS } from './layout.js';

/**
 * @typedef {object} Job
 * @property {WebAssembly.Module} module
 * @property {WebAssembly.Memory} memory
 * @property {number} stack
 * @property {number} index
 * @property {number} crew
 */

/** @param {{data: Job}} message */
self.onmessage = ({ data: { module, memory, stack, index, crew } }) => {
  // A task only computes, so it never calls these.
  const host = Object.fromEntries(CALLBACKS.map((name) => [name, () => {}]));
  /** @type {any} */
  const core = new WebAssembly.Instance(module, { host, env: { memory } }).exports;
  core.km_set_stack(stack);
  self.postMessage(0);
  try {
    core.km_serve(index, crew);
  } catch {
    core.km_abandon(index);
  }
};
self.postMessage(0);
