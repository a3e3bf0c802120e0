// LANES threads, SPACING apart, share a line of work and then merge what they found.

var<workgroup> partials: array<T, THREADS>;

fn lane_of(thread: i32) -> i32 { return thread / SPACING % LANES; }

fn line_of(group: i32, thread: i32) -> i32 {
  return group * (THREADS / LANES) + select(thread % SPACING, thread / LANES, SPACING == 1);
}

// Every thread of the workgroup must call it, and gets the result. `stage` is for `merge`.
fn across_lanes(value: T, thread: i32, stage: i32) -> T {
  if LANES == 1 { return value; }
  let lane = lane_of(thread);
  var merged = value;
  for (var half = LANES / 2; half > 0; half /= 2) {
    partials[thread] = merged;
    workgroupBarrier();
    let other = partials[thread + ((lane ^ half) - lane) * SPACING];
    workgroupBarrier();
    merged = merge(merged, other, stage);
  }
  return merged;
}
