// Stores a copy or an expression, four elements at a time.

fn each(item: i32) {
  let n = size.elements - 4 * item;
  set_out4(4 * item, n, result4(4 * item, n));
}
