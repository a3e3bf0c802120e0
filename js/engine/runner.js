import { feedsOf } from './feeds.js';
import { RUN_WHOLE } from './layout.js';
import { hostRefusal } from './refusals.js';
import { encodeFeeds, Run } from './run.js';

/** @typedef {import('./engine.js').Engine} Engine */
/** @typedef {import('./dtypes.js').Tensor} Tensor */
/** @typedef {import('./feeds.js').Feed} Feed */

/**
 * @typedef {object} ProfiledStep
 * @property {string} kernel What runs, such as `'convolution'`.
 * @property {string[]} layers The layers that were fused into it.
 * @property {string[][]} paths For each operation that was fused into it, the names from the
 *   outermost nested model down to the layer.
 * @property {number} milliseconds
 * @property {number} flops Of the plain algorithm, also where a cheaper one runs.
 * @property {number} gflopsPerSecond
 */

const PROFILE_MILLISECONDS = 200;

/** Makes the predictions of one `km_session`, and keeps its last run for the next like it. */
export class Runner {
  #engine;
  #session;
  #inputName;
  /** @type {Run | undefined} */
  #run;

  /**
   * @param {Engine} engine
   * @param {number} session
   * @param {(index: number) => string} inputName For errors.
   */
  constructor(engine, session, inputName) {
    this.#engine = engine;
    this.#session = session;
    this.#inputName = inputName;
  }

  /**
   * @param {any[]} inputs In any form that `predict` takes.
   * @param {number} flags
   * @returns {Tensor[]}
   */
  run(inputs, flags) {
    const last = this.#run;
    try {
      if (last?.flags === flags && inputs.length === 1 && last.takeSimpleInput(inputs[0])) {
        return last.compute();
      }
      const feeds = feedsOf(inputs, this.#inputName);
      return this.#runFor(feeds, flags).predict(feeds);
    } catch (error) {
      // Computing overwrites the inputs, so it starts again from the caller's.
      const engine = this.#engine;
      if (!engine.pool?.makeRoom(error) || engine.call('km_run_had_effects', this.#session)) {
        throw hostRefusal(error, 'these inputs');
      }
      return this.run(inputs, flags);
    }
  }

  /**
   * @param {any[]} inputs
   * @param {number} flags
   * @returns {ProfiledStep[]}
   */
  profile(inputs, flags) {
    const engine = this.#engine;
    const feeds = feedsOf(inputs, this.#inputName);
    const run = this.#runFor(feeds, flags | RUN_WHOLE);
    const reply = run.withInputs(feeds, 0, () =>
      engine.call('km_run_profile', run.address, PROFILE_MILLISECONDS),
    );
    return JSON.parse(engine.takeText(reply)).map((/** @type {ProfiledStep} */ step) => ({
      ...step,
      gflopsPerSecond: step.milliseconds && step.flops / step.milliseconds / 1e6,
    }));
  }

  /**
   * @param {Feed[]} feeds
   * @param {number} flags
   */
  #runFor(feeds, flags) {
    const request = encodeFeeds(feeds);
    if (this.#run?.serves(request, flags)) return this.#run;
    this.#run = new Run(this.#engine, this.#session, feeds, request, flags);
    return this.#run;
  }
}
