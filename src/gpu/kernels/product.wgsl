// What both kernels for products share. A part has `columns` of the `width` columns.

fn right(part: i32, k: i32, column: i32) -> vec4f {
  if k >= size.depth || column >= size.columns { return vec4f(); }
  let place = right_corner(part) + vec2(k, column);
  return kernel4(place.x * size.width + place.y, size.columns - column);
}

fn store(part: i32, row: i32, column: i32, sums: vec4f) {
  if row >= size.rows || column >= size.columns { return; }
  let place = out_corner(part) + vec2(row, column);
  finish(place.x * size.width + place.y, place.y, size.columns - column, sums);
}
