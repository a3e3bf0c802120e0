// A product that is too thin or too small for tiles. A line is four columns of one row, and its
// lanes share the depth.

alias T = vec4f;

fn merge(a: T, b: T, stage: i32) -> T { return a + b; }

fn run(group: i32, thread: i32) {
  let line = line_of(group, thread);
  let fours = (size.columns + 3) / 4;
  let part = line / fours / size.rows;
  let row = line / fours % size.rows;
  let column = select(size.columns, line % fours * 4, line < size.lines);
  var sums = vec4f();
  for (var k = 4 * lane_of(thread); k < size.depth; k += 4 * LANES) {
    let v = left(part, row, k);
    for (var i = 0; i < 4; i++) { sums += right(part, k + i, column) * v[i]; }
  }
  sums = across_lanes(sums, thread, 0);
  if lane_of(thread) == 0 { store(part, row, column, sums); }
}
