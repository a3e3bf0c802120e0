import { bytesOf, upload } from './pages.js';

/** @typedef {import('../engine/engine.js').Engine} Engine */
/** @typedef {Map<string, {buffer: GPUBuffer, users: number}>} Uploaded */

/** @type {WeakMap<GPUDevice, WeakMap<Engine, Uploaded>>} A key has meaning within one engine. */
const everything = new WeakMap();

/** The static values that one plan uses. Plans and sub-models share one upload of each. */
export class Weights {
  #device;
  #engine;
  /** @type {Uploaded} */
  #uploaded;
  /** @type {Set<string>} */
  #used = new Set();

  /**
   * @param {GPUDevice} device
   * @param {Engine} engine
   */
  constructor(device, engine) {
    this.#device = device;
    this.#engine = engine;
    const byEngine = everything.get(device) ?? new WeakMap();
    this.#uploaded = byEngine.get(engine) ?? new Map();
    everything.set(device, byEngine.set(engine, this.#uploaded));
  }

  /**
   * @param {import('./pages.js').Page} page
   * @param {number} run The `km_run` whose plan it belongs to.
   */
  buffer(page, run) {
    const key = /** @type {string} */ (page.key);
    const shared = this.#uploaded.get(key) ?? { buffer: this.#upload(page, run), users: 0 };
    this.#uploaded.set(key, shared);
    if (!this.#used.has(key)) shared.users++;
    this.#used.add(key);
    return shared.buffer;
  }

  /**
   * @param {import('./pages.js').Page} page
   * @param {number} run
   */
  #upload(page, run) {
    const engine = this.#engine;
    const copy = page.address ? 0 : engine.call('km_gpu_evaluate', run, page.value) >>> 0;
    try {
      const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_DST;
      const buffer = this.#device.createBuffer({ size: bytesOf(page), usage });
      const source = { ...page, address: page.address || copy };
      upload(this.#device.queue, { buffer, offset: 0 }, engine, source);
      return buffer;
    } finally {
      engine.exports.km_free(copy);
    }
  }

  release() {
    for (const key of this.#used) {
      const shared = this.#uploaded.get(key);
      if (!shared || --shared.users) continue;
      shared.buffer.destroy();
      this.#uploaded.delete(key);
    }
    this.#used.clear();
  }
}
