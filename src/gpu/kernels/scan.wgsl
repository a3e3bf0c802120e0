// Running totals. A sum starts afresh every so often, so that a long one loses few digits.

fn each(line: i32) {
  var earlier = neutral();
  var running = neutral();
  for (var i = 0; i < size.length; i++) {
    if IS_SUM && i % 256 == 0 {
      earlier += running;
      running = 0;
    }
    let at = line * size.length + i;
    let next = combine(running, x(at));
    set_out(at, wrap(combine(earlier, select(next, running, IS_EXCLUSIVE))));
    running = next;
  }
}
