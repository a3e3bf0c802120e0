// The parts of a plain product are the matrices of a batch.

fn left(part: i32, row: i32, k: i32) -> vec4f {
  return x4((part * size.rows + row) * size.depth + k, size.depth - k);
}

// The first row and column of a part on the right, and in the result.
fn right_corner(part: i32) -> vec2i { return vec2(part * size.depth, 0); }
fn out_corner(part: i32) -> vec2i { return vec2(part * size.rows, 0); }
