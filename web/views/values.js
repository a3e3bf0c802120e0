// What a tensor's values show about their meaning.

/** The least and greatest finite values. @param {Float64Array} values */
export function rangeOf(values) {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of values) {
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return low <= high ? [low, high] : [0, 0];
}

/** Whether a row that no sigmoid or softmax made is probabilities all the same. @param {Float64Array} values */
export const looksLikeSoftmax = (values) =>
  // A row of counts may add up to one too.
  values.length > 1 && rangeOf(values)[1] < 1 && sumsToOne(values, values.length);

/** Whether each run of `count` values is a softmax's. @param {Float64Array} values @param {number} count */
export function sumsToOne(values, count) {
  for (let start = 0; start < values.length; start += count) {
    let sum = 0;
    for (let at = start; at < start + count; at++) sum += values[at] < 0 ? Number.NaN : values[at];
    if (!(Math.abs(sum - 1) < 1e-3)) return false;
  }
  return true;
}
