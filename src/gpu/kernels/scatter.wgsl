// A thread has one column, so rows that land in one place are combined in order.

fn each(column: i32) {
  for (var row = 0; row < size.rows; row++) {
    let position = positions(row);
    if SKIPS_NEGATIVE && position < 0 { continue; }
    if position < 0 || position >= size.length {
      fail();
      return;
    }
    let at = position * size.count + column;
    set_out(at, wrap(combine(old_out(at), rows(row * size.count + column))));
  }
}
