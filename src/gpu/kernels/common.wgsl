// Every shader's entry point, and the functions of one float that any kernel may need.
// WGSL's own functions promise little for large or special arguments, so these look at the bits.
// Give every variable a value: some drivers do not zero one that is declared in a loop.

@group(0) @binding(0) var<uniform> size: Sizes;

// One axis of a dispatch holds only 65535 workgroups.
@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
  let group = i32(id.y * GRID + id.x);
  if group < size.groups { run(group, i32(thread)); }
}

const LEAST = i32(-2147483648);
const LARGEST_FLOAT = 0x1.fffffep127f;

// A constant expression cannot be infinite, but the result of a call can.
fn from_bits(bits: u32) -> f32 { return bitcast<f32>(bits); }
fn infinity() -> f32 { return from_bits(0x7f800000); }
fn nan() -> f32 { return from_bits(0x7fc00000); }
fn magnitude_bits(x: f32) -> u32 { return bitcast<u32>(x) & 0x7fffffff; }
fn is_nan(x: f32) -> bool { return magnitude_bits(x) > 0x7f800000; }
fn is_finite(x: f32) -> bool { return magnitude_bits(x) < 0x7f800000; }
fn with_sign(x: f32, like: f32) -> f32 {
  return from_bits(magnitude_bits(x) | (bitcast<u32>(like) & 0x80000000));
}

fn as_float32(x: f32) -> f32 { return x; }
fn as_int32(x: i32) -> i32 { return x; }
fn as_int16(x: i32) -> i32 { return (x << 16) >> 16; }
fn as_int8(x: i32) -> i32 { return (x << 24) >> 24; }
fn as_uint16(x: i32) -> i32 { return x & 0xffff; }
fn as_uint8(x: i32) -> i32 { return x & 0xff; }
fn as_bool(x: i32) -> i32 { return i32(x != 0); }

fn index_of_int64(low: i32, high: i32) -> i32 {
  return select(select(~LEAST, LEAST, high < 0), low, high == (low >> 31));
}
fn index_of_float(x: f32) -> i32 { return select(LEAST, i32(x), is_finite(x)); }

// Level i of a compressed weight, from the word that holds it.
fn float16_in(word: i32, i: i32) -> f32 { return unpack2x16float(u32(word))[i & 1]; }
fn bfloat16_in(word: i32, i: i32) -> f32 { return bitcast<f32>((word >> (u32(i & 1) * 16)) << 16); }
fn integer_in(word: i32, i: i32, bits: u32) -> f32 {
  return f32(extractBits(word, u32(i) * bits % 32, bits));
}

// A NaN in `x` stays.
fn at_least(x: f32, low: f32) -> f32 { return select(x, low, x <= low); }
fn at_most(x: f32, high: f32) -> f32 { return select(x, high, x > high); }

// A NaN in either stays.
fn larger(a: f32, b: f32) -> f32 { return select(a, b, b > a || is_nan(b)); }
fn smaller(a: f32, b: f32) -> f32 { return select(a, b, b < a || is_nan(b)); }

fn exponential(x: f32) -> f32 {
  let root = exp(clamp(x, -110, 100) / 2);
  return select(root * root, x, is_nan(x));
}

fn expm1(x: f32) -> f32 {
  var series = 1.0;
  for (var n = 7.0; n > 1; n -= 1) { series = 1 + series * x * (1 / n); }
  return select(exponential(x) - 1, series * x, abs(x) < 0.3);
}

// log((1 + s) / (1 - s)) for |s| <= 1/3.
fn log_of_ratio(s: f32) -> f32 {
  var series = 0.0;
  for (var odd = 13.0; odd > 0; odd -= 2) { series = series * s * s + 2 / odd; }
  return series * s;
}

// As a whole power of two, and the natural logarithm of what is left.
fn split_logarithm(x: f32) -> vec2f {
  if x == 0 { return vec2(-infinity(), 0); }
  if !is_finite(x) || x < 0 { return vec2(select(nan(), x, x > 0), 0); }
  let exponent = (bitcast<i32>(x) - 0x3f3504f3) >> 23;
  let mantissa = bitcast<f32>(bitcast<i32>(x) - (exponent << 23));
  return vec2(f32(exponent), log_of_ratio((mantissa - 1) / (mantissa + 1)));
}

fn logarithm(x: f32) -> f32 { return dot(split_logarithm(x), vec2(0.693147181, 1)); }

fn log1p(x: f32) -> f32 {
  return select(logarithm(1 + x), log_of_ratio(x / (x + 2)), abs(x) < 0.5);
}

fn sigmoid(x: f32) -> f32 {
  let small = exponential(-abs(x));
  return select(small, 1, x >= 0) / (1 + small);
}

fn hard_sigmoid(x: f32, slope: f32) -> f32 { return at_most(at_least(x * slope + 0.5, 0), 1); }

fn hyperbolic_tangent(x: f32) -> f32 {
  let below = expm1(-2 * abs(x));
  return with_sign(below / (below + 2), x);
}

// 0.5 (1 + tanh(u)) is sigmoid(2 u).
fn gelu_tanh(x: f32) -> f32 { return x * sigmoid(1.59576912 * x * (1 + 0.044715 * x * x)); }

// The chance that a standard normal is above x, by Abramowitz and Stegun's formula 26.2.17.
fn normal_tail(x: f32) -> f32 {
  let t = 1 / (1 + 0.2316419 * abs(x));
  let terms = 0.319381530 +
    t * (-0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429)));
  let tail = 0.398942280 * exponential(-x * x / 2) * t * terms;
  return select(tail, 1 - tail, x < 0);
}
