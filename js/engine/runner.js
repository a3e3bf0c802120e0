import { ARRAYS, DTYPES, FLOAT32, STRING } from './dtypes.js';
import { KerasmError } from './errors.js';
import { toFeed } from './feeds.js';
import { copyStrings, readStrings } from './strings.js';

/** @typedef {import('./engine.js').Engine} Engine */
/** @typedef {import('./dtypes.js').Tensor} Tensor */
/** @typedef {import('./feeds.js').Feed} Feed */

/**
 * A tensor in wasm memory: `km_port` in src/runtime/plan.h.
 * @typedef {{address: number, dtype: number, shape: number[], count: number, view?: any}} Port
 */

/**
 * What the runner remembers of the last plan, so that the next call need not ask again.
 * @typedef {object} Plan
 * @property {number} address
 * @property {number} serial
 * @property {Int32Array} request
 * @property {number} variant
 * @property {Port[]} inputs
 * @property {Port[]} outputs
 */

/**
 * @typedef {object} ProfiledStep
 * @property {string} kernel What runs, such as `'convolution'`.
 * @property {string[]} layers The layers that were fused into it.
 * @property {number} milliseconds
 * @property {number} flops Of the plain algorithm, also where a cheaper one runs.
 * @property {number} gflopsPerSecond
 */

const FEED_INTS = 12;
const PORT_INTS = 11;
const LARGEST_UNSLICED_BATCH = 16;
const PROFILE_MILLISECONDS = 200;

/** Moves tensors into and out of one `km_session`. */
export class Runner {
  #engine;
  #session;
  #inputName;
  /** @type {Plan | undefined} */
  #plan;
  /**
   * Set when that plan has one float input: how it was given, with no shape if it was bare.
   * @type {{shape: number[] | undefined, port: Port} | undefined}
   */
  #simple;
  /** @type {{key: string, rows: number} | undefined} */
  #slicing;

  /**
   * @param {Engine} engine
   * @param {number} session
   * @param {(index: number) => string | undefined} [inputName] For errors.
   */
  constructor(engine, session, inputName) {
    this.#engine = engine;
    this.#session = session;
    this.#inputName = inputName;
  }

  /**
   * @param {any[]} inputs In any form that `predict` takes.
   * @param {number} variant
   * @returns {Tensor[]}
   */
  run(inputs, variant) {
    if (this.#tookSimpleInput(inputs, variant))
      return this.#execute(/** @type {Plan} */ (this.#plan));
    const feeds = this.#feeds(inputs);
    const rows = this.#sliceRows(feeds, variant);
    if (rows) return this.#runSlices(feeds, variant, rows);
    return this.#withInputs(feeds, variant, (plan) => this.#execute(plan));
  }

  /**
   * @param {any[]} inputs
   * @param {number} variant
   * @returns {ProfiledStep[]}
   */
  profile(inputs, variant) {
    const engine = this.#engine;
    /** @type {ProfiledStep[]} */
    const steps = [];
    engine.host.profiled = (kernel, milliseconds, flops) => {
      const gflopsPerSecond = milliseconds && flops / milliseconds / 1e6;
      steps.push({ kernel: engine.text(kernel), layers: [], milliseconds, flops, gflopsPerSecond });
    };
    engine.host.profiledLayer = (name) => {
      const step = steps[steps.length - 1];
      step.layers = [...new Set([...step.layers, engine.text(name)])];
    };
    this.#withInputs(this.#feeds(inputs), variant, ({ address }) => {
      engine.call('km_plan_profile', engine.call('km_plan_run', address), PROFILE_MILLISECONDS);
    });
    return steps;
  }

  /**
   * The path for a tiny model's repeated call, where any other work would outweigh the arithmetic.
   * @param {any[]} inputs
   * @param {number} variant
   */
  #tookSimpleInput(inputs, variant) {
    if (!this.#simple || inputs.length !== 1 || variant !== this.#plan?.variant) return false;
    const { shape, port } = this.#simple;
    const input = inputs[0];
    const data = shape ? input?.data : input;
    if (!(data instanceof Float32Array) || data.length !== port.count) return false;
    if (shape) {
      if (input.shape?.length !== shape.length) return false;
      for (let axis = 0; axis < shape.length; axis++) {
        if (input.shape[axis] !== shape[axis]) return false;
      }
    }
    if (!this.#engine.exports.km_session_holds(this.#session, this.#plan.serial)) return false;
    this.#view(port).set(data);
    return true;
  }

  /** @param {any[]} inputs */
  #feeds(inputs) {
    return inputs.map((input, index) => {
      try {
        return toFeed(input);
      } catch (error) {
        const name = JSON.stringify(this.#inputName?.(index) ?? index);
        throw error instanceof KerasmError
          ? new KerasmError(error.code, `Input ${name} ${error.message}`)
          : error;
      }
    });
  }

  /**
   * @param {Feed[]} feeds
   * @param {number} variant
   */
  #sliceRows(feeds, variant) {
    const batch = feeds[0]?.shape[0];
    if (!(batch > LARGEST_UNSLICED_BATCH) || feeds[0].isBare) return 0;
    const request = encodeRequest(feeds);
    const key = `${request} ${variant}`;
    if (this.#slicing?.key !== key) {
      this.#slicing = { key, rows: this.#ask('km_session_slice_rows', request, variant) };
    }
    return batch > this.#slicing.rows ? this.#slicing.rows : 0;
  }

  /**
   * @param {Feed[]} feeds
   * @param {number} variant
   * @param {number} rows
   */
  #runSlices(feeds, variant, rows) {
    const batch = feeds[0].shape[0];
    const size = Math.ceil(batch / Math.ceil(batch / rows));
    /** @type {Tensor[]} */
    const results = [];
    for (let next = 0; next < batch; next += size) {
      // The last slice overlaps the one before, so that one plan serves them all.
      const start = Math.min(next, batch - size);
      const slices = feeds.map((feed) => {
        const [from, to] = [start, start + size].map((row) => row * (feed.data.length / batch));
        const data = feed.data.subarray?.(from, to) ?? feed.data.slice(from, to);
        return { ...feed, data, shape: [size, ...Array.from(feed.shape).slice(1)] };
      });
      this.#withInputs(slices, variant, (plan) => this.#execute(plan)).forEach((part, index) => {
        const width = part.data.length / size;
        results[index] ??= {
          data: new /** @type {any} */ (part.data.constructor)(batch * width),
          shape: [batch, ...part.shape.slice(1)],
          dtype: part.dtype,
        };
        const whole = /** @type {any} */ (results[index].data);
        if (whole.set) whole.set(part.data, start * width);
        else
          for (let at = 0; at < part.data.length; at++) whole[start * width + at] = part.data[at];
      });
    }
    return results;
  }

  /**
   * @param {string} name
   * @param {Int32Array} request
   * @param {number} variant
   * @returns {number}
   */
  #ask(name, request, variant) {
    return this.#engine.withCopy(request, (feeds) =>
      this.#engine.call(name, this.#session, feeds, request.length / FEED_INTS, variant),
    );
  }

  /**
   * @param {Feed[]} feeds
   * @param {number} variant
   */
  #planFor(feeds, variant) {
    const engine = this.#engine;
    const request = encodeRequest(feeds);
    const last = this.#plan;
    if (
      last?.variant === variant &&
      last.request.length === request.length &&
      last.request.every((value, at) => value === request[at]) &&
      engine.exports.km_session_holds(this.#session, last.serial)
    ) {
      return last;
    }
    const address = this.#ask('km_session_plan', request, variant);
    const [inputPorts, , , serial] = engine.ints(address, 4);
    const count = feeds.reduce((sum, feed) => sum + (feed.coordinates ? 3 : 1), 0);
    const inputs = readPorts(engine, inputPorts, count);
    this.#plan = { address, serial, request, variant, inputs, outputs: outputsOf(engine, address) };
    const [port] = inputs;
    const isSimple = count === 1 && port.dtype === FLOAT32;
    this.#simple = isSimple ? { shape: feeds[0].isBare ? undefined : port.shape, port } : undefined;
    return this.#plan;
  }

  /**
   * Calls `use` with a plan that holds the inputs.
   * @template T
   * @param {Feed[]} feeds
   * @param {number} variant
   * @param {(plan: Plan) => T} use
   */
  #withInputs(feeds, variant, use) {
    const plan = this.#planFor(feeds, variant);
    /** @type {number[]} */
    const blocks = [];
    try {
      let at = 0;
      for (const { data, dtype, coordinates } of feeds) {
        const parts = coordinates ? [coordinates, data, [data.length]] : [data];
        if (dtype === STRING) parts[0] = copyStrings(this.#engine, data, blocks);
        for (const part of parts) this.#view(plan.inputs[at++]).set(part);
      }
      return use(plan);
    } finally {
      for (const block of blocks) this.#engine.exports.km_free(block);
    }
  }

  /** @param {Port} port */
  #view(port) {
    // Growing memory empties the old views.
    if (!port.view?.length) {
      const buffer = /** @type {ArrayBuffer} */ (this.#engine.bytes().buffer);
      port.view = new ARRAYS[port.dtype](buffer, port.address, port.count);
    }
    return port.view;
  }

  /** @param {Plan} plan */
  #execute(plan) {
    const engine = this.#engine;
    const stack = engine.exports.km_get_stack();
    let last;
    try {
      last = engine.exports.km_plan_run(plan.address);
    } catch (thrown) {
      throw engine.recover(thrown, stack);
    }
    return (last === plan.address ? plan.outputs : outputsOf(engine, last)).map((port) => ({
      data:
        port.dtype === STRING ? readStrings(engine, this.#view(port)) : this.#view(port).slice(),
      shape: port.shape.slice(),
      dtype: DTYPES[port.dtype],
    }));
  }
}

/**
 * The feeds as an array of `km_feed`.
 * @param {Feed[]} feeds
 */
function encodeRequest(feeds) {
  const request = new Int32Array(feeds.length * FEED_INTS);
  feeds.forEach(({ dtype, shape, data, isBare, coordinates }, index) => {
    const at = index * FEED_INTS;
    request[at] = dtype;
    request[at + 1] = shape.length;
    request.set(shape, at + 2);
    request[at + 10] = Number(isBare);
    // Room for a power of two of entries, so that few plans serve every count.
    if (coordinates) request[at + 11] = 2 ** Math.ceil(Math.log2(Math.max(data.length, 64)));
  });
  return request;
}

/**
 * @param {Engine} engine
 * @param {number} address
 * @param {number} count
 * @returns {Port[]}
 */
function readPorts(engine, address, count) {
  return Array.from({ length: count }, (_, index) => {
    const [data, dtype, rank, ...sizes] = engine.ints(address + 4 * PORT_INTS * index, PORT_INTS);
    const shape = sizes.slice(0, rank);
    return { address: data >>> 0, dtype, shape, count: shape.reduce((a, b) => a * b, 1) };
  });
}

/**
 * @param {Engine} engine
 * @param {number} plan
 */
function outputsOf(engine, plan) {
  const [, ports, count] = engine.ints(plan, 3);
  return readPorts(engine, ports, count);
}
