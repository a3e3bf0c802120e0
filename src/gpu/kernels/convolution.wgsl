// The parts of a convolution are its groups. A row on the left is all that a pixel's window holds.

fn left(part: i32, row: i32, k: i32) -> vec4f {
  let first = part * GROUP_CHANNELS;
  var v = vec4f();
  if GROUP_CHANNELS % 4 == 0 {
    let source = tapped(row, k / GROUP_CHANNELS);
    if source >= 0 { v = x4(source * CHANNELS + first + k % GROUP_CHANNELS, 4); }
    return v;
  }
  for (var i = 0; i < 4; i++) {
    let source = tapped(row, (k + i) / GROUP_CHANNELS);
    if source >= 0 && k + i < size.depth {
      v[i] = x(source * CHANNELS + first + (k + i) % GROUP_CHANNELS);
    }
  }
  return v;
}

fn right_corner(part: i32) -> vec2i { return vec2(0, part * size.columns); }
fn out_corner(part: i32) -> vec2i { return right_corner(part); }
