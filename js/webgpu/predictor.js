import { FLOAT32 } from '../engine/dtypes.js';
import { feedsOf, toFeed } from '../engine/feeds.js';
import { withInputs } from '../model/inputs.js';
import { handles } from '../model/owner.js';
import { pack } from '../model/structures.js';
import { Contest } from './contest.js';
import { DeviceFailure } from './device.js';
import { Fault, GpuRunner } from './runner.js';

/** @typedef {import('./contest.js').Backend} Backend */
/** @typedef {import('../engine/feeds.js').Feed} Feed */

/**
 * One prediction, as each back end would make it.
 * @typedef {Record<Backend, () => unknown> & {kind: string, isPure: boolean}} Job
 */

/** Sizes within a factor of two count as one kind of call. @param {number} size */
const magnitude = (size) => Math.round(Math.log2(size + 1));

/** Stands in for a model's `predict`, and chooses the back end for each call. */
export class Predictor {
  /** @type {Backend} */
  backend;
  #model;
  #about;
  #runner;
  /** @type {Map<string, Contest> | undefined} By kind of call; only for `'auto'`. */
  #contests;
  /** Whether `'auto'` has gone back to wasm for good. */
  #hasGivenUp = false;

  /**
   * @param {import('../model/model.js').Model} model In the gpu module.
   * @param {number} pageBytes
   * @param {boolean} isAuto
   */
  constructor(model, pageBytes, isAuto) {
    const { owner } = /** @type {{owner: import('../model/owner.js').Owner}} */ (
      handles.get(model)
    );
    this.#model = model;
    this.#about = {
      ...owner.ask('km_model_describe'),
      names: model.inputs.map(({ name }) => name),
    };
    this.#runner = new GpuRunner(owner, pageBytes);
    this.#contests = isAuto ? new Map() : undefined;
    this.backend = isAuto ? 'wasm' : 'webgpu';
  }

  /** Holds the contest for one sample of zeros, if the model's inputs settle its shape. */
  async tryZeros() {
    const { inputs } = this.#model;
    if (inputs.some(({ shape, dtype }) => dtype === 'string' || shape.includes(null, 1))) return;
    try {
      const zeros = inputs.map((input) => {
        const shape = input.shape.map((size) => size ?? 1);
        return { shape, data: new Float32Array(shape.reduce((count, size) => count * size, 1)) };
      });
      const job = this.#job(pack(this.#about.inputTree, zeros));
      if (job.isPure) await this.#do(job);
    } catch {
      // Zeros may not suit the model. Its first prediction then holds the contest.
    }
  }

  /**
   * @param {any} x
   * @param {import('../model/model.js').PredictOptions} [options]
   */
  async predict(x, options) {
    if (this.#hasGivenUp) return this.#model.predict(x, options);
    return this.#do(this.#job(x, options));
  }

  /**
   * @param {ImageBitmap | VideoFrame} source
   * @param {import('../helpers/image.js').ImageOptions} options
   */
  async predictFrame(source, options) {
    const [{ Frame }, { imageToTensor }] = await Promise.all([
      import('./frames.js'),
      import('../image.js'),
    ]);
    const frame = new Frame(source, options);
    const feeds = [{ dtype: FLOAT32, shape: frame.shape, data: [], isFlat: false }];
    const wasm = async () => this.#model.predict(await imageToTensor(source, options));
    if (this.#hasGivenUp || this.#about.names.length > 1) return wasm();
    return this.#do({
      kind: `frame ${magnitude(frame.size[0] * frame.size[1])} ${frame.shape}`,
      isPure: this.#runner.isPure(feeds, 0),
      wasm,
      webgpu: async () =>
        (await this.#onDevice(feeds, 0, frame)) ??
        this.#onDevice([toFeed(await imageToTensor(source, options))], 0),
    });
  }

  /**
   * @param {any} x
   * @param {import('../model/model.js').PredictOptions} [options]
   * @returns {Job}
   */
  #job(x, options) {
    return withInputs(x, options, this.#about, (inputs, flags) => {
      const { names } = this.#about;
      const feeds = feedsOf(inputs, (at) => names[at % names.length]);
      const size = feeds.reduce((sum, { data }) => sum + data.length, 0);
      return {
        kind: `${magnitude(size)} ${flags}`,
        isPure: this.#runner.isPure(feeds, flags),
        wasm: () => this.#model.predict(x, options),
        webgpu: () => this.#onDevice(feeds, flags),
      };
    });
  }

  /** @param {Parameters<GpuRunner['predict']>} args */
  async #onDevice(...args) {
    const results = await this.#runner.predict(...args);
    return results && pack(this.#about.outputTree, results);
  }

  /**
   * A pure job is done until its contest is decided. Any other is done once, as one turn of it.
   * @param {Job} job
   */
  async #do(job) {
    if (!this.#contests) return this.#attempt(job, 'webgpu');
    const contest = this.#contests.get(job.kind) ?? new Contest();
    this.#contests.set(job.kind, contest);
    if (this.#runner.isLost) this.#giveUp();
    for (;;) {
      const isDecided = Boolean(contest.winner);
      this.backend = this.#hasGivenUp ? 'wasm' : contest.next;
      const start = performance.now();
      const result = await this.#attempt(job, this.backend);
      if (isDecided || this.#hasGivenUp) return result;
      contest.record(this.backend, performance.now() - start);
      if (contest.winner) this.#settle(contest.winner);
      if (contest.winner || !job.isPure) return result;
    }
  }

  /**
   * @param {Job} job
   * @param {Backend} backend
   */
  async #attempt(job, backend) {
    try {
      return await job[backend]();
    } catch (error) {
      const returnsToWasm = error instanceof DeviceFailure && this.#contests;
      if (returnsToWasm) this.#giveUp();
      if (!(returnsToWasm || error instanceof Fault) || this.#runner.hadEffects) throw error;
      return job.wasm();
    }
  }

  /** @param {Backend} winner */
  #settle(winner) {
    this.backend = winner;
    const contests = [...(this.#contests?.values() ?? [])];
    if (contests.every((contest) => contest.winner === 'wasm')) this.#runner.release();
  }

  #giveUp() {
    this.#hasGivenUp = true;
    this.backend = 'wasm';
    this.#runner.release();
  }

  dispose() {
    this.#runner.dispose();
    this.#model.dispose();
  }
}
