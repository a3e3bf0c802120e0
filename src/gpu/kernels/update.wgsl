// The whole, with the part laid over it. A start that would leave the part outside moves in.

fn each(item: i32) {
  var start = starts();
  var rest = item;
  var at = 0;
  var stride = 1;
  var is_inside = true;
  for (var axis = RANK - 1; axis >= 0; axis--) {
    let position = rest % WHOLE[axis] - clamp(start[axis], 0, WHOLE[axis] - PART[axis]);
    is_inside &= position >= 0 && position < PART[axis];
    at += position * stride;
    stride *= PART[axis];
    rest /= WHOLE[axis];
  }
  if is_inside { set_out(item, part(at)); } else { set_out(item, whole(item)); }
}
