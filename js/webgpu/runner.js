import { KerasmError } from '../engine/errors.js';
import { RUN } from '../engine/layout.js';
import { addSlices, portsOf, readOutput, writeInputs } from '../engine/ports.js';
import { hostRefusal } from '../engine/refusals.js';
import { encodeFeeds } from '../engine/run.js';
import { acquireGpu, DeviceFailure } from './device.js';
import { DevicePlan } from './plan.js';

/** @typedef {import('../engine/dtypes.js').Tensor} Tensor */
/** @typedef {import('../engine/feeds.js').Feed} Feed */
/** @typedef {import('./device.js').Gpu} Gpu */

/** Of device memory, for the plans that are kept beside the newest. */
const MOST_IDLE_BYTES = 64 << 20;

/** A kernel met what the CPU calls an error, and only the CPU can say what. */
export class Fault extends KerasmError {}

/** Makes the predictions of one model on the device, one at a time. */
export class GpuRunner {
  #engine;
  #session;
  /** @type {Gpu | undefined} That which its plans are on. */
  #gpu;
  /** @type {Map<number, DevicePlan>} By serial. */
  #plans = new Map();

  /**
   * @param {import('../model/owner.js').Owner} owner
   * @param {number} pageBytes
   */
  constructor(owner, pageBytes) {
    this.#engine = owner.engine;
    this.#session = owner.call('km_gpu_open_session', pageBytes);
  }

  get isLost() {
    return Boolean(this.#gpu?.isLost);
  }

  /** Whether the last run may have written a state, and so cannot be done again. */
  get hadEffects() {
    return Boolean(this.#engine.call('km_run_had_effects', this.#session));
  }

  /**
   * Checks the feeds, and says whether a run with them would leave no trace.
   * @param {Feed[]} feeds
   * @param {number} flags
   */
  isPure(feeds, flags) {
    this.#begin(feeds, flags);
    return Boolean(this.#engine.call('km_gpu_is_pure', this.#session));
  }

  /**
   * @param {Feed[]} feeds
   * @param {number} flags
   * @returns {number}
   */
  #begin(feeds, flags) {
    const engine = this.#engine;
    return engine.withCopy(encodeFeeds(feeds), (copy) =>
      engine.call('km_gpu_begin', this.#session, copy, feeds.length, flags),
    );
  }

  /**
   * @param {Feed[]} feeds
   * @param {number} flags
   * @param {import('./frames.js').Frame} [frame] Stands for the data of the one feed.
   * @returns {Promise<Tensor[] | undefined>} Nothing only if the frame cannot go to the device.
   */
  async predict(feeds, flags, frame) {
    const engine = this.#engine;
    const gpu = await acquireGpu();
    if (gpu !== this.#gpu) this.release();
    this.#gpu = gpu;
    const run = this.#begin(feeds, flags);
    if (frame && !engine.call('km_gpu_takes_frame', run)) return;
    const member = (/** @type {number} */ at) => engine.ints(run, RUN.size)[at];
    const batch = member(RUN.batch);
    /** @type {number[]} */
    const blocks = [];
    /** @type {Tensor[]} */
    const results = [];
    try {
      do {
        const row = member(RUN.firstRow);
        const inputs = portsOf(engine, run, RUN.inputs, RUN.inputCount);
        if (!frame) writeInputs(engine, inputs, feeds, batch, row, blocks);
        if (!(await this.#compute(gpu, run, frame))) return;
        const ports = portsOf(engine, run, RUN.outputs, RUN.outputCount);
        const outputs = ports.map((port) => readOutput(engine, port));
        if (!batch) return outputs;
        addSlices(results, outputs, batch, row);
      } while (engine.call('km_run_next', run));
      return results;
    } catch (cause) {
      throw hostRefusal(cause, 'these inputs');
    } finally {
      engine.call('km_gpu_stop', this.#session);
      for (const block of blocks) engine.exports.km_free(block);
    }
  }

  /**
   * Lets the CPU and the device take turns.
   * @param {Gpu} gpu
   * @param {number} run
   * @param {import('./frames.js').Frame} [frame]
   */
  async #compute(gpu, run, frame) {
    const engine = this.#engine;
    const advance = (/** @type {number} */ done) => engine.call('km_gpu_advance', run, done) >>> 0;
    for (let segment = advance(0); segment; segment = advance(segment), frame = undefined) {
      const plan = await this.#planOf(gpu, run, segment);
      const filling = await frame?.fill(gpu, plan, engine, run);
      if (frame && !filling) return false;
      if (await plan.run(segment, filling)) continue;
      throw new Fault('bad-input', 'An index is out of range, or an integer is divided by zero.');
    }
    return true;
  }

  /**
   * @param {Gpu} gpu
   * @param {number} run
   * @param {number} segment
   */
  async #planOf(gpu, run, segment) {
    const engine = this.#engine;
    const serial = engine.call('km_gpu_serial', segment);
    const known = this.#plans.get(serial);
    if (known) return known;
    const reply = engine.takeText(engine.call('km_gpu_describe', run, segment));
    const plan = new DevicePlan(gpu, engine, JSON.parse(reply));
    try {
      await plan.prepare(run);
    } catch (error) {
      plan.release();
      if (error instanceof DeviceFailure) this.release();
      throw error;
    }
    // Only now, so that the weights that they share with the new plan stay where they are.
    let idle = 0;
    for (const [other, older] of [...this.#plans].reverse()) {
      idle += older.bytes;
      if (idle <= MOST_IDLE_BYTES && engine.call('km_gpu_keeps', this.#session, other)) continue;
      older.release();
      this.#plans.delete(other);
    }
    this.#plans.set(serial, plan);
    return plan;
  }

  /** Frees all that it holds on the device. It can still predict. */
  release() {
    for (const plan of this.#plans.values()) plan.release();
    this.#plans.clear();
  }

  dispose() {
    this.release();
    this.#engine.call('km_model_close_session', this.#session);
  }
}
