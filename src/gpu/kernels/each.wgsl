// For kernels whose threads have nothing to do with one another.

fn run(group: i32, thread: i32) {
  let item = group * THREADS + thread;
  if item < size.count { each(item); }
}
