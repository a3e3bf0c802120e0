// Reduces the middle of [outer, length, inner].

// A lane adds up blocks of this many first, so that a long sum loses few digits.
const BLOCK = 128 * LANES;

fn merge(a: T, b: T, stage: i32) -> T { return combine(a, b); }

fn run(group: i32, thread: i32) {
  let line = line_of(group, thread);
  let length = select(0, size.length, line < size.lines);
  let start = line / size.inner * size.length * size.inner + line % size.inner;
  let middle = T(centre(line));
  var total = neutral();
  for (var first = lane_of(thread); first < length; first += BLOCK) {
    var block = neutral();
    for (var i = first; i < min(first + BLOCK, length); i += LANES) {
      let v = x(start + i * size.inner);
      block = combine(block, select(v, (v - middle) * (v - middle), SQUARES));
    }
    total = combine(total, block);
  }
  total = across_lanes(total, thread, 0);
  if IS_MEAN { total /= T(size.length); }
  if length > 0 && lane_of(thread) == 0 { set_out(line, wrap(total)); }
}
