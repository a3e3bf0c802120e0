// Decides when the layers are timed, and for how long.
import { byId } from './dom.js';
import { messageOf, plural } from './format.js';

/** Timing takes many runs, so it waits until the input has stopped changing. */
const DELAY_MS = 300;
const MOST_ROUNDS = 5;
const BUDGET_MS = 4000;

export class Stopwatch {
  #remote;
  #onTimes;
  #button = /** @type {HTMLButtonElement} */ (byId('measure'));
  #timer = 0;
  #isStale = true;
  /** Stands for the measurement under way. @type {object | undefined} */
  #current;

  /** @param {import('./remote.js').Remote} remote @param {() => Promise<void>} onTimes */
  constructor(remote, onTimes) {
    this.#remote = remote;
    this.#onTimes = onTimes;
    this.#button.onclick = () => this.#measure();
    this.#button.disabled = true;
    byId('measured').textContent = '';
  }

  /** @param {boolean} isNewShape */
  noteRun(isNewShape) {
    this.#button.disabled = false;
    this.#isStale ||= isNewShape;
    if (!this.#isStale) return;
    this.#current = undefined;
    clearTimeout(this.#timer);
    this.#timer = window.setTimeout(() => this.#measure(), DELAY_MS);
  }

  /** For when there is no input to measure with. */
  cancel() {
    clearTimeout(this.#timer);
    if (this.#current) byId('measured').textContent = '';
    this.#isStale ||= Boolean(this.#current);
    this.#current = undefined;
    this.#button.disabled = true;
  }

  /** Each round is a call of its own, so that predictions get a turn between them. */
  async #measure() {
    const [mine, start] = [{}, performance.now()];
    this.#current = mine;
    this.#isStale = false;
    byId('measured').textContent = 'Measuring…';
    let rounds = 0;
    try {
      while (rounds < MOST_ROUNDS && performance.now() - start < BUDGET_MS) {
        await this.#remote.call('measure', rounds++ === 0);
        if (this.#current !== mine) return;
      }
      await this.#onTimes();
      byId('measured').textContent = `Times are medians of ${plural(rounds, 'round')}.`;
    } catch (error) {
      byId('measured').textContent = `Cannot measure. ${messageOf(error)}`;
    }
    if (this.#current === mine) this.#current = undefined;
  }
}
