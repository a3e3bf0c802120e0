/** @typedef {import('../write/formats.js').Result} Result */

/** The position of the largest value. @param {Float32Array} scores */
const topIndex = (scores) => scores.reduce((top, score, at) => (score > scores[top] ? at : top), 0);

/** How far one output differs between two models, over many batches. */
export class Movement {
  #name;
  #counts = { values: 0, changed: 0, choices: 0, sameChoices: 0 };
  #isFloat = true;
  #largest = 0;
  #sum = 0;
  #scale = 0;

  /** @param {string} name */
  constructor(name) {
    this.#name = name;
  }

  /**
   * @param {Result} before
   * @param {Result} after
   */
  add(before, after) {
    // Sizes that depend on the values may differ, and then no distance means anything.
    this.#isFloat &&= before.dtype === 'float32' && `${before.shape}` === `${after.shape}`;
    const count = Math.max(before.data.length, after.data.length);
    this.#counts.values += count;
    for (let at = 0; at < count; at++) {
      const [was, is] = [before.data[at], after.data[at]];
      if (Number.isFinite(was)) this.#scale = Math.max(this.#scale, Math.abs(was));
      if (was === is || Object.is(was, is)) continue;
      this.#counts.changed++;
      if (!this.#isFloat) continue;
      const distance = Math.abs(is - was);
      this.#largest = Math.max(this.#largest, distance);
      this.#sum += distance;
    }
    const classes = before.shape.length > 1 ? before.shape[before.shape.length - 1] : 0;
    for (let at = 0; this.#isFloat && classes > 1 && at < count; at += classes) {
      const [was, is] = [before, after].map(({ data }) =>
        topIndex(data.subarray(at, at + classes)),
      );
      this.#counts.choices++;
      if (was === is) this.#counts.sameChoices++;
    }
  }

  /** `largest` and `mean` are distances, and `scale` is the largest magnitude before. */
  figures() {
    const mean = this.#sum / (this.#counts.values || 1);
    const distances = this.#isFloat
      ? { largest: this.#largest, mean, scale: this.#scale }
      : undefined;
    const { values, changed, choices, sameChoices } = this.#counts;
    return {
      name: this.#name,
      values,
      changed,
      floats: distances && { ...distances, choices, sameChoices },
    };
  }
}
