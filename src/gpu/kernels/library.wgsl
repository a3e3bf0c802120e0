// The scalar ops that only element-wise expressions use.

const PI = 3.14159265358979;

fn differ(a: f32, b: f32) -> bool { return a != b || is_nan(a) || is_nan(b); }

// A device may divide 6 by 3 and get just under 2, which a floor would show.
fn divide(a: f32, b: f32) -> f32 {
  let rough = a / b;
  let whole = round(rough);
  let is_near = whole != 0 && abs(whole - rough) < abs(whole) * 0x1p-21;
  return select(rough, whole, is_near && abs(whole) < 0x1p20 && fma(whole, b, -a) == 0);
}

fn exponent_of(x: f32) -> i32 { return i32(magnitude_bits(x) >> 23) - 127; }
fn mantissa_of(x: f32) -> u32 { return (bitcast<u32>(x) & 0x7fffff) | 0x800000; }

// The low 32 bits of the whole part, as on the CPU.
fn truncated(x: f32) -> i32 {
  let shift = exponent_of(x) - 23;
  if shift < 8 { return i32(x); }
  return select(0, i32(mantissa_of(x) << u32(shift)) * i32(sign(x)), shift < 32);
}

// Exact, by long division.
fn remainder(a: f32, b: f32) -> f32 {
  if !is_finite(a) || is_nan(b) || b == 0 { return nan(); }
  if abs(a) < abs(b) { return a; }
  var rest = mantissa_of(a) % mantissa_of(b);
  for (var bit = exponent_of(b); bit < exponent_of(a); bit++) { rest = 2 * rest % mantissa_of(b); }
  return with_sign(ldexp(f32(rest) * 0x1p-23, exponent_of(b)), a);
}

fn modulo(a: f32, b: f32) -> f32 {
  let rest = remainder(a, b);
  return select(rest, rest + b, rest != 0 && (rest < 0) != (b < 0));
}

fn binary_logarithm(x: f32) -> f32 { return dot(split_logarithm(x), vec2(1, 1.44269504)); }

// Small whole powers are exact where they can be.
fn power(x: f32, y: f32) -> f32 {
  if y == 0 || x == 1 { return 1; }
  if y == trunc(y) && abs(y) <= 128 {
    var result = 1.0;
    var square = x;
    for (var left = i32(abs(y)); left > 0; left >>= 1) {
      if (left & 1) == 1 { result *= square; }
      square *= square;
    }
    return select(result, 1 / result, y < 0);
  }
  if x < 0 && is_finite(x) && y != trunc(y) { return nan(); }
  let result = select(exponential(y * logarithm(abs(x))), 1, x == -1 && !is_nan(y));
  return select(result, with_sign(result, x), fract(y / 2) == 0.5);
}

fn hypot(a: f32, b: f32) -> f32 {
  if abs(a) > LARGEST_FLOAT || abs(b) > LARGEST_FLOAT { return infinity(); }
  let long = larger(abs(a), abs(b));
  let ratio = smaller(abs(a), abs(b)) / long;
  return select(long * sqrt(1 + ratio * ratio), 0, long == 0);
}

// 2^32 times the fraction of a turn that x is. The table is 1 / (2 pi), after five zero words.
fn turns_of(x: f32) -> u32 {
  var table = array<u32, 12>(0, 0, 0, 0, 0, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770,
    0x36d8a566, 0x4f10e410, 0x7f9458ea);
  let first = u32(exponent_of(x) - 23 + 160);
  var bits = vec2u();
  for (var i = 0u; i < 2; i++) {
    let word = first / 32 + i;
    bits[i] = (table[word] << (first % 32)) | ((table[word + 1] >> 1) >> (31 - first % 32));
  }
  let m = mantissa_of(x);
  let high = bits.y >> 16;
  return m * bits.x + (m >> 16) * high + (((m & 0xffff) * high) >> 16) +
    (((m >> 16) * (bits.y & 0xffff)) >> 16);
}

// WGSL's own are good only to 2^-11, and only from -pi to pi.
fn sine_and_cosine(x: f32) -> vec2f {
  if !is_finite(x) { return vec2(nan()); }
  let turns = turns_of(x);
  let quarter = (turns + 0x20000000) >> 30;
  let r = select(f32(i32(turns - (quarter << 30))) * (PI * 0x1p-31), abs(x), abs(x) < 0.75);
  var pair = vec2(1.0);
  for (var n = 10.0; n > 0; n -= 2) { pair = 1 - pair * r * r / (n * vec2(n + 1, n - 1)); }
  pair.x *= r;
  if (quarter & 1) != 0 { pair = vec2(pair.y, -pair.x); }
  if (quarter & 2) != 0 { pair = -pair; }
  return vec2(pair.x * with_sign(1, x), pair.y);
}

fn tangent(x: f32) -> f32 {
  let pair = sine_and_cosine(x);
  return pair.x / pair.y;
}

// atan2, by halving the angle and then a series.
fn angle(y: f32, x: f32) -> f32 {
  if is_nan(x) || is_nan(y) { return nan(); }
  var ratio = min(abs(x), abs(y)) / max(abs(x), abs(y));
  if abs(x) == abs(y) { ratio = f32(x != 0); }
  let t = ratio / (1 + sqrt(1 + ratio * ratio));
  var series = 0.0;
  for (var odd = 17.0; odd > 0; odd -= 2) { series = 2 / odd - series * t * t; }
  var result = series * t;
  if abs(y) > abs(x) { result = PI / 2 - result; }
  if bitcast<i32>(x) < 0 { result = PI - result; }
  return with_sign(result, y);
}

fn hyperbolic_cosine(x: f32) -> f32 {
  let half = exponential(abs(x) - 0.693147181);
  return half + 0.25 / half;
}

fn hyperbolic_sine(x: f32) -> f32 { return hyperbolic_tangent(x) * hyperbolic_cosine(x); }

fn area_sine(x: f32) -> f32 {
  let near = log1p(abs(x) + x * x / (1 + sqrt(1 + x * x)));
  return with_sign(select(near, logarithm(abs(x)) + 0.693147181, abs(x) > 4096), x);
}

fn area_cosine(x: f32) -> f32 { return area_sine(sqrt(x - 1) * sqrt(x + 1)); }

fn erf(x: f32) -> f32 {
  var series = 0.0;
  for (var n = 6.0; n >= 0; n -= 1) { series = 1 / (2 * n + 1) - series * x * x / (n + 1); }
  return select(1 - 2 * normal_tail(x * 1.41421356), 1.12837917 * x * series, abs(x) < 0.5);
}

// To the nearest float with that many bits of mantissa. Halves go to even. Float16 overflows.
fn narrowed(x: f32, bits: i32, least_exponent: i32) -> f32 {
  if !is_finite(x) || x == 0 { return x; }
  let exponent = max(exponent_of(x), least_exponent);
  let scale = ldexp(1.0, bits);
  let nearest = ldexp(round(ldexp(x, -exponent) * scale) / scale, exponent);
  return select(nearest, select(infinity(), -infinity(), x < 0), bits == 10 && abs(nearest) > 65504);
}
