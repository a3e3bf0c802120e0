// Stores n results of a row, from `column` on, after the step's epilogue.

fn finish(at: i32, column: i32, n: i32, sums: vec4f) {
  var v = sums;
  if has_scale { v *= scale4(column, n); }
  if has_bias { v += bias4(column, n); }
  if has_residual { v += residual4(at, n); }
  set_out4(at, n, vec4(activate(v.x), activate(v.y), activate(v.z), activate(v.w)));
}
