// Writes text and numbers as bytes, since making a string of each number costs more than predicting it.

const [MINUS, POINT, ZERO] = Buffer.from('-.0');

/** The powers of ten that a double holds exactly. */
const POWERS = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/**
 * `Number(size.toPrecision(digits))`, by arithmetic wherever that is sure to agree.
 * @param {number} size Above zero.
 * @param {number} exponent Of its first digit.
 * @param {number} digits
 */
function toDigits(size, exponent, digits) {
  const places = digits - 1 - exponent;
  if (places >= 0 && places < POWERS.length) {
    const scaled = size * POWERS[places];
    const whole = Math.floor(scaled + 0.5);
    // The product was itself rounded, so it may only seem to lie halfway.
    if (whole - scaled < 0.4999) return whole / POWERS[places];
  }
  return Number(size.toPrecision(digits));
}

export class Pen {
  length = 0;
  #bytes = Buffer.allocUnsafe(1 << 17);

  /** @param {number} count */
  #makeRoom(count) {
    if (this.length + count <= this.#bytes.length) return;
    this.#bytes = Buffer.concat([this.#bytes], 2 * (this.length + count));
  }

  /** Gives all that was written, and starts again. */
  take() {
    const written = Buffer.from(this.#bytes.subarray(0, this.length));
    this.length = 0;
    return written;
  }

  /** @param {Uint8Array} bytes */
  bytes(bytes) {
    this.#makeRoom(bytes.length);
    this.#bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** @param {string} text */
  text(text) {
    this.#makeRoom(3 * text.length);
    this.length += this.#bytes.write(text, this.length);
  }

  /** @param {string} mark One character of ASCII. */
  mark(mark) {
    this.#makeRoom(1);
    this.#bytes[this.length++] = mark.charCodeAt(0);
  }

  /** The shortest digits that read back as this float32, spelled as `String` would. @param {number} value */
  float(value) {
    const size = Math.abs(value);
    if (!size) return size === 0 ? this.mark('0') : this.text('NaN');
    const exponent = Math.floor(Math.log10(size));
    let short = 0;
    for (let digits = 6; digits <= 9 && Math.fround(short) !== size; digits++) {
      short = toDigits(size, exponent, digits);
    }
    this.#makeRoom(24);
    if (value < 0) this.#bytes[this.length++] = MINUS;
    if (exponent < -6 || exponent > 8) return this.text(String(short));
    this.#decimal((short * POWERS[8 - exponent] + 0.5) | 0, 8 - exponent);
  }

  /**
   * @param {number} whole The digits: nine, or ten if they were rounded up to a power of ten.
   * @param {number} places How many of them follow the point.
   */
  #decimal(whole, places) {
    let rest = whole;
    let after = places;
    let count = whole < 1e9 ? 9 : 10;
    for (; after && rest % 10 === 0; after--, count--) rest = (rest / 10) | 0;
    const bytes = this.#bytes;
    const start = this.length;
    this.length += Math.max(count, after + 1) + (after ? 1 : 0);
    const point = after ? this.length - after - 1 : -1;
    for (let at = this.length - 1; at >= start; at--) {
      if (at === point) bytes[at--] = POINT;
      const tens = (rest / 10) | 0;
      bytes[at] = ZERO + rest - 10 * tens;
      rest = tens;
    }
  }
}
