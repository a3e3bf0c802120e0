// From [batches, rows, length, WIDTH] to [batches, rows, taken, WIDTH].

const FOURS = (WIDTH + 3) / 4;

fn each(item: i32) {
  let entry = item / FOURS;
  let column = item % FOURS * 4;
  let row = entry / size.taken;
  var index = indices(row / size.rows * size.taken + entry % size.taken);
  if WRAPS && index < 0 { index += size.length; }
  if index < 0 || index >= size.length {
    fail();
    return;
  }
  let n = WIDTH - column;
  set_out4(entry * WIDTH + column, n, x4((row * size.length + index) * WIDTH + column, n));
}
