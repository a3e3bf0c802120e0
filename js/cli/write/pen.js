// Writes text and numbers as bytes, since making a string of each number costs more than predicting it.

const [MINUS, POINT, ZERO] = Buffer.from('-.0');

const FLOAT = new Float32Array(1);
const BITS = new Uint32Array(FLOAT.buffer);

/** At `LEAST + n` is 10 to the n. */
const LEAST = 40;
const POWERS = Float64Array.from({ length: 90 }, (_, at) => Number(`1e${at - LEAST}`));

/** By a float's stored exponent: half the gap to the next, and its least power of ten. */
const HALF_GAPS = Float64Array.from({ length: 256 }, (_, stored) => 2 ** (stored - 127 - 24));
const EXPONENTS = Int8Array.from(HALF_GAPS, (_, stored) =>
  Math.floor((stored - 127) * Math.log10(2)),
);

/** The three characters of each number below 1000, with the first in the lowest byte. */
const TRIPLES = Int32Array.from(
  { length: 1000 },
  (_, n) =>
    ZERO * 0x10101 + Math.floor(n / 100) + ((Math.floor(n / 10) % 10) << 8) + ((n % 10) << 16),
);

/** Far more than the rounding of a double can move nine digits. */
const DOUBT = 1e-4;

/**
 * Rounds a float's first nine digits to the fewest, from six, that read back as it. It gives 0 if
 * that is too close to call.
 * @param {number} exact The digits, with the rest as a fraction.
 * @param {number} below How far a number may lie below that, and still read back as the float.
 * @param {number} above
 */
function fewestDigits(exact, below, above) {
  for (let dropped = 3; dropped >= 0; dropped--) {
    const unit = POWERS[LEAST + dropped];
    const rounded = Math.floor(exact * POWERS[LEAST - dropped] + 0.5) * unit;
    const distance = Math.abs(rounded - exact);
    const spare = (rounded < exact ? below : above) - distance;
    if (spare > -DOUBT) return spare > DOUBT && distance < unit / 2 - DOUBT ? rounded : 0;
  }
  return 0;
}

/** The same choice by way of strings, which is slow and always sure. @param {number} value */
function shortest(value) {
  const tries = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)));
  return String(tries.find((short) => Math.fround(short) === value) ?? value);
}

export class Pen {
  length = 0;
  #bytes = Buffer.allocUnsafe(1 << 17);
  #words = new DataView(this.#bytes.buffer, this.#bytes.byteOffset);

  /** @param {number} count */
  #makeRoom(count) {
    if (this.length + count <= this.#bytes.length) return;
    this.#bytes = Buffer.concat([this.#bytes], 2 * (this.length + count));
    this.#words = new DataView(this.#bytes.buffer, this.#bytes.byteOffset);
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
    if (size === 0) return this.mark('0');
    if (!(size >= 2 ** -125 && size < 1e9)) return this.text(shortest(value));
    FLOAT[0] = size;
    const stored = BITS[0] >>> 23;
    const exponent = EXPONENTS[stored] + Number(size >= POWERS[LEAST + EXPONENTS[stored] + 1]);
    const scale = POWERS[LEAST + 8 - exponent];
    const reach = HALF_GAPS[stored] * scale;
    // Floats are twice as dense below a power of two.
    const digits = fewestDigits(size * scale, BITS[0] << 9 ? reach : reach / 2, reach) | 0;
    if (!digits) return this.text(shortest(value));
    this.#makeRoom(24);
    if (value < 0) this.#bytes[this.length++] = MINUS;
    const first = digits < 1e9 ? exponent : exponent + 1;
    this.#decimal(digits < 1e9 ? digits : 1e8, first < -6 ? 0 : first);
    if (first < -6) for (const mark of `e${first}`) this.mark(mark);
  }

  /**
   * @param {number} digits Nine of them.
   * @param {number} exponent Of the first, from -6 to 8.
   */
  #decimal(digits, exponent) {
    const bytes = this.#bytes;
    const start = this.length;
    // Before the digits come any leading zeros, and room for the point.
    const lead = exponent < 0 ? 1 - exponent : 1;
    const thousands = (digits / 1e3) | 0;
    const millions = (digits / 1e6) | 0;
    const words = this.#words;
    for (let at = 0; at < lead; at += 3) words.setInt32(start + at, TRIPLES[0], true);
    words.setInt32(start + lead, TRIPLES[millions], true);
    words.setInt32(start + lead + 3, TRIPLES[thousands - 1000 * millions], true);
    words.setInt32(start + lead + 6, TRIPLES[digits - 1000 * thousands], true);
    let point = start + 1;
    if (exponent >= 0)
      for (point = start; point <= start + exponent; point++) bytes[point] = bytes[point + 1];
    bytes[point] = POINT;
    let end = start + lead + 9;
    while (bytes[end - 1] === ZERO) end--;
    this.length = end - 1 === point ? point : end;
  }
}
