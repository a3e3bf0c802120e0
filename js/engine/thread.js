// The whole program of one thread of the pool, in a page or in Node. The bundler makes a file of it,
// and also the text that threads.js holds.
import { CALLBACKS } from './layout.js';

/**
 * @param {{module: WebAssembly.Module, memory: WebAssembly.Memory, stack: number, index: number}} job
 * @param {() => void} reportReady
 */
function serve({ module, memory, stack, index }, reportReady) {
  // A task only computes, so it never calls these.
  const host = Object.fromEntries(CALLBACKS.map((name) => [name, () => {}]));
  /** @type {any} */
  const core = new WebAssembly.Instance(module, { host, env: { memory } }).exports;
  core.km_set_stack(stack);
  reportReady();
  core.km_serve(index);
}

self.onmessage = ({ data }) => {
  serve(data, () => self.postMessage(0));
  self.close();
};
