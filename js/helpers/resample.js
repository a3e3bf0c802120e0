// Changes a sound's rate with the filter of scipy.signal.resample_poly: a sinc in a Kaiser window.

/** How many of the sinc's zero crossings the window spans, on each side. */
const CROSSINGS = 10;
const KAISER_BETA = 5;

/** @type {(a: number, b: number) => number} */
const greatestDivisor = (a, b) => (b ? greatestDivisor(b, a % b) : a);

/** The modified Bessel function of order 0, by its series. @param {number} x */
function besselI0(x) {
  let sum = 1;
  for (let k = 1, term = 1; term > 1e-12; k++) {
    term *= (x / (2 * k)) ** 2;
    sum += term;
  }
  return sum;
}

/**
 * One side of a low-pass filter whose two sides sum to `gain`.
 * @param {number} period Taps between zero crossings.
 * @param {number} gain
 */
function lowPass(period, gain) {
  const reach = CROSSINGS * period;
  const taps = Float64Array.from({ length: reach + 1 }, (_, at) => {
    const angle = (Math.PI * at) / period;
    const window = besselI0(KAISER_BETA * Math.sqrt(1 - (at / reach) ** 2));
    return window * (at ? Math.sin(angle) / angle : 1);
  });
  const sum = taps.reduce((total, tap) => total + 2 * tap, -taps[0]);
  return taps.map((tap) => (tap * gain) / sum);
}

/**
 * @param {number} from The rate that the samples have.
 * @param {number} to
 * @returns {(samples: Float32Array, count: number) => Float32Array} Gives the first `count`.
 */
export function resampler(from, to) {
  if (from === to) return (samples, count) => samples.subarray(0, count);
  const divisor = greatestDivisor(from, to);
  const [up, down] = [to / divisor, from / divisor];
  const taps = lowPass(Math.max(up, down), up);
  const reach = taps.length - 1;
  return (samples, count) =>
    new Float32Array(count).map((_, index) => {
      const centre = index * down;
      const last = Math.min(Math.floor((centre + reach) / up), samples.length - 1);
      let sum = 0;
      for (let at = Math.max(Math.ceil((centre - reach) / up), 0); at <= last; at++) {
        sum += samples[at] * taps[Math.abs(at * up - centre)];
      }
      return sum;
    });
}
