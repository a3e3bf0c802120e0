// Softmax and standardizing. Each finds a shift for its row, and then a sum to scale by.

alias T = f32;

const SHIFT = 0;
const SUM = 1;

// The largest may pass over a NaN, which then reaches every result through the sum.
fn merge(a: f32, b: f32, stage: i32) -> f32 {
  return select(a + b, select(a, b, b > a), IS_SOFTMAX && stage == SHIFT);
}

fn shifted(v: vec4f, shift: f32) -> vec4f {
  let d = v - shift;
  if !IS_SOFTMAX { return d; }
  return vec4(exponential(d.x), exponential(d.y), exponential(d.z), exponential(d.w));
}

fn over_row(start: i32, length: i32, thread: i32, stage: i32, shift: f32) -> f32 {
  let neutral = select(0, -LARGEST_FLOAT, IS_SOFTMAX && stage == SHIFT);
  var total = neutral;
  for (var i = 4 * lane_of(thread); i < length; i += 4 * LANES) {
    var v = x4(start + i, length - i);
    if stage == SUM { v = shifted(v, shift); }
    if stage == SUM && !IS_SOFTMAX { v *= v; }
    v = select(vec4(neutral), v, vec4(0, 1, 2, 3) < vec4(length - i));
    total = merge(total, merge(merge(v.x, v.y, stage), merge(v.z, v.w, stage), stage), stage);
  }
  return across_lanes(total, thread, stage);
}

fn run(group: i32, thread: i32) {
  let line = line_of(group, thread);
  let length = select(0, size.length, line < size.lines);
  let start = line * length;
  var shift = over_row(start, length, thread, SHIFT, 0);
  if !IS_SOFTMAX { shift /= f32(size.length); }
  let sum = over_row(start, length, thread, SUM, shift);
  let factor = 1 / select(sqrt(sum / f32(size.length) + epsilon()), sum, IS_SOFTMAX);
  for (var i = 4 * lane_of(thread); i < length; i += 4 * LANES) {
    finish(start + i, i, length - i, shifted(x4(start + i, length - i), shift) * factor);
  }
}
