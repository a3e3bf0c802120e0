// Concatenation. The parts side by side fill SPAN columns of each row, from `start` on.

fn each(item: i32) {
  let row = item * RUN / SPAN;
  let column = item * RUN % SPAN;
  set_out4(row * size.width + size.start + column, RUN, joined(row, column));
}
