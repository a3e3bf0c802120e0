import { FLOAT32 } from './dtypes.js';
import { FEED, RUN, SHAPE } from './layout.js';
import { addSlices, portsOf, readOutput, viewOf, writeInputs } from './ports.js';

/** @typedef {import('./engine.js').Engine} Engine */
/** @typedef {import('./dtypes.js').Tensor} Tensor */
/** @typedef {import('./feeds.js').Feed} Feed */

const FEWEST_SPARSE_ENTRIES = 64;

/**
 * The feeds as an array of `km_feed`.
 * @param {Feed[]} feeds
 */
export function encodeFeeds(feeds) {
  const request = new Int32Array(feeds.length * FEED.size);
  feeds.forEach(({ dtype, shape, data, isFlat, coordinates }, index) => {
    const at = index * FEED.size;
    request[at + FEED.dtype] = dtype;
    request[at + FEED.shape + SHAPE.rank] = shape.length;
    request.set(shape, at + FEED.shape + SHAPE.dims);
    request[at + FEED.isFlat] = Number(isFlat);
    if (!coordinates) return;
    // Room for a power of two of entries, so that few plans serve every count.
    const entries = Math.max(data.length, FEWEST_SPARSE_ENTRIES);
    request[at + FEED.sparseCapacity] = 2 ** Math.ceil(Math.log2(entries));
  });
  return request;
}

/** A `km_run`: copies tensors into and out of it. */
export class Run {
  #engine;
  #request;
  #inputs;
  #outputs;
  #batch;
  /** Whether it has one float input, and no slices. */
  #isSimple;
  #isFlat;

  /**
   * @param {Engine} engine
   * @param {number} session
   * @param {Feed[]} feeds
   * @param {Int32Array} request What `encodeFeeds` made of them.
   * @param {number} flags
   */
  constructor(engine, session, feeds, request, flags) {
    this.#engine = engine;
    this.#request = request;
    this.flags = flags;
    /** @type {number} */
    this.address = engine.withCopy(request, (copy) =>
      engine.call('km_run_begin', session, copy, feeds.length, flags),
    );
    this.#batch = engine.ints(this.address, RUN.size)[RUN.batch];
    this.#inputs = portsOf(engine, this.address, RUN.inputs, RUN.inputCount);
    this.#outputs = portsOf(engine, this.address, RUN.outputs, RUN.outputCount);
    this.#isSimple = !this.#batch && this.#inputs.length === 1 && feeds[0].dtype === FLOAT32;
    this.#isFlat = feeds[0]?.isFlat;
  }

  /**
   * @param {Int32Array} request
   * @param {number} flags
   */
  serves(request, flags) {
    return (
      this.flags === flags &&
      this.#request.length === request.length &&
      this.#request.every((word, at) => word === request[at]) &&
      this.#engine.exports.km_run_is_ready(this.address)
    );
  }

  /**
   * Copies in an input that is given just as the last one was, and says whether it did. For a tiny
   * model, the usual checks would cost more than the arithmetic.
   * @param {any} input
   */
  takeSimpleInput(input) {
    if (!this.#isSimple) return false;
    const port = this.#inputs[0];
    const data = this.#isFlat ? input : input?.data;
    if (!(data instanceof Float32Array) || data.length !== port.count) return false;
    if (!this.#isFlat) {
      const { shape } = port;
      if (input.shape?.length !== shape.length) return false;
      for (let axis = 0; axis < shape.length; axis++) {
        if (input.shape[axis] !== shape[axis]) return false;
      }
    }
    if (!this.#engine.exports.km_run_is_ready(this.address)) return false;
    viewOf(this.#engine, port).set(data);
    return true;
  }

  /**
   * Computes every slice, and joins them.
   * @param {Feed[]} feeds
   * @returns {Tensor[]}
   */
  predict(feeds) {
    const batch = this.#batch;
    if (!batch) return this.withInputs(feeds, 0, () => this.compute());
    /** @type {Tensor[]} */
    const results = [];
    do {
      const row = this.#engine.ints(this.address, RUN.size)[RUN.firstRow];
      const slices = this.withInputs(feeds, row, () => this.compute());
      addSlices(results, slices, batch, row);
    } while (this.#engine.exports.km_run_next(this.address));
    return results;
  }

  /**
   * Calls `use` while the run holds the inputs, or their slice from `row` on.
   * @template T
   * @param {Feed[]} feeds
   * @param {number} row
   * @param {() => T} use
   */
  withInputs(feeds, row, use) {
    /** @type {number[]} */
    const blocks = [];
    try {
      writeInputs(this.#engine, this.#inputs, feeds, this.#batch, row, blocks);
      return use();
    } finally {
      for (const block of blocks) this.#engine.exports.km_free(block);
    }
  }

  /** @returns {Tensor[]} */
  compute() {
    const engine = this.#engine;
    // As `engine.call` does, but without the cost of finding the export by name.
    const stack = engine.exports.km_get_stack();
    try {
      if (engine.exports.km_run_compute(this.address)) {
        this.#outputs = portsOf(engine, this.address, RUN.outputs, RUN.outputCount);
      }
    } catch (thrown) {
      throw engine.recover(thrown, stack);
    }
    return this.#outputs.map((port) => readOutput(engine, port));
  }
}
