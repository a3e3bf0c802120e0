/** The powers of ten that a double holds exactly. */
const POWERS = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

/**
 * `Number(size.toPrecision(digits))`, which is slow, by arithmetic wherever that is sure to agree.
 * @param {number} size Not negative.
 * @param {number} exponent Of its first digit.
 * @param {number} digits
 */
function rounded(size, exponent, digits) {
  const places = digits - 1 - exponent;
  if (places >= 0 && places < POWERS.length) {
    const scaled = size * POWERS[places];
    const whole = Math.round(scaled);
    // The product was itself rounded, so it may only seem to lie halfway.
    if (whole - scaled !== 0.5) return whole / POWERS[places];
  }
  return Number(size.toPrecision(digits));
}

/** The shortest digits that read back as this float32. @param {number} value */
export function floatText(value) {
  const size = Math.abs(value);
  if (!size) return String(size);
  const exponent = Math.floor(Math.log10(size));
  for (let digits = 6; ; digits++) {
    const short = rounded(size, exponent, digits);
    if (Math.fround(short) === size || digits === 9) return String(value < 0 ? -short : short);
  }
}
