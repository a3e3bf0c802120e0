// A part of the whole, from starts that only running can tell.

fn each(item: i32) {
  var start = starts();
  var rest = item;
  var at = 0;
  var stride = 1;
  for (var axis = RANK - 1; axis >= 0; axis--) {
    if start[axis] < 0 || start[axis] > WHOLE[axis] - PART[axis] { fail(); }
    at += (start[axis] + rest % PART[axis]) * stride;
    stride *= WHOLE[axis];
    rest /= PART[axis];
  }
  set_out(item, whole(at));
}
