// The first position of the largest or the smallest. As in TensorFlow, that is never a NaN's.

alias T = vec2i; // a rank and a position

// An integer that is larger for a better float, and 0x7f800000 for the best infinity.
fn rank_of(value: f32) -> i32 {
  let magnitude = i32(magnitude_bits(value));
  let is_negative = bitcast<i32>(value) < 0;
  let is_apart = TELLS_ZEROS_APART && is_negative && magnitude == 0;
  let rank = select(magnitude, -magnitude - i32(is_apart), is_negative);
  return select(select(-rank, rank, IS_LARGEST), LEAST, is_nan(value));
}

fn merge(a: T, b: T, stage: i32) -> T {
  return select(a, b, b.x > a.x || (b.x == a.x && b.y < a.y));
}

fn run(group: i32, thread: i32) {
  let line = line_of(group, thread);
  let length = select(0, size.length, line < size.lines);
  var best = vec2(-0x7f800000, 0);
  for (var i = lane_of(thread); i < length; i += LANES) {
    best = merge(best, vec2(rank_of(x(line * length + i)), i), 0);
  }
  best = across_lanes(best, thread, 0);
  if length > 0 && lane_of(thread) == 0 { set_out(line, best.y); }
}
