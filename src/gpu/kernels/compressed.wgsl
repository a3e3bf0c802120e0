// The right side of a product, from a compressed weight. ir/compressed.h has the layouts.

// A line of int4 levels starts on a byte.
const LINE = select(PART_WIDTH, DEPTH, IS_TRANSPOSED);
const PITCH = LINE + i32(IS_INT4) * (LINE % 2);

fn level_of(k: i32, column: i32) -> i32 {
  if IS_TRANSPOSED { return column * PITCH + k; }
  let part = column / PART_WIDTH;
  if !IS_APART { return (part * DEPTH + k) * PITCH + column % PART_WIDTH; }
  let line = (part * ((DEPTH / APART + 1) / 2) + k / APART / 2) * APART + k % APART;
  return 2 * (line * PITCH + column % PART_WIDTH) + k / APART % 2;
}

fn kernel4(at: i32, n: i32) -> vec4f {
  let k = at / WIDTH;
  var v = vec4f();
  for (var i = 0; i < 4; i++) {
    let column = min(at % WIDTH + i, WIDTH - 1);
    let group = k / GROUP_ROWS * WIDTH + column;
    v[i] = kernel_level(level_of(k, column)) - f32(kernel_zeros(group));
    if has_kernel_scales { v[i] *= kernel_scales(group); }
  }
  return v;
}
