/** @typedef {'webgpu' | 'wasm'} Backend */

/** The first run of each compiles and packs, and does not count. */
const FEWEST_RUNS = 2;
const MOST_RUNS = 4;
/** A lead that more runs would not overturn. */
const CLEAR_LEAD = 2;

/** Finds the faster back end for one kind of call, by having them take turns. */
export class Contest {
  /** @type {Backend | undefined} */
  winner;
  /** @type {Record<Backend, number[]>} */
  #times = { webgpu: [], wasm: [] };

  /** Whose turn it is. @returns {Backend} */
  get next() {
    const { webgpu, wasm } = this.#times;
    return this.winner ?? (webgpu.length > wasm.length ? 'wasm' : 'webgpu');
  }

  /**
   * @param {Backend} backend
   * @param {number} milliseconds
   */
  record(backend, milliseconds) {
    const times = this.#times;
    times[backend].push(milliseconds);
    const runs = Math.min(times.webgpu.length, times.wasm.length);
    const [webgpu, wasm] = [times.webgpu, times.wasm].map((own) => Math.min(...own.slice(1)));
    const isClear = Math.max(webgpu, wasm) > CLEAR_LEAD * Math.min(webgpu, wasm);
    if (runs >= (isClear ? FEWEST_RUNS : MOST_RUNS))
      this.winner ??= webgpu < wasm ? 'webgpu' : 'wasm';
  }
}
