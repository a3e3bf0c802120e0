// Positions under a sliding window. Vectors hold a depth, a height and a width.

const TAPS = WINDOW.x * WINDOW.y * WINDOW.z;
const IN_PIXELS = IN.x * IN.y * IN.z;
const OUT_PIXELS = OUT.x * OUT.y * OUT.z;
const CHANNEL_FOURS = (CHANNELS + 3) / 4;

fn position_in(sizes: vec3i, at: i32) -> vec3i {
  return vec3(at / (sizes.y * sizes.z), at / sizes.z, at) % sizes;
}

// The input pixel at that position of the image that `pixel` of the output is in, or -1.
fn input_pixel(pixel: i32, position: vec3i) -> i32 {
  let at = pixel / OUT_PIXELS * IN_PIXELS + dot(position, vec3(IN.y * IN.z, IN.z, 1));
  return select(-1, at, all(vec3u(position) < vec3u(IN)));
}

// The input pixel that an output pixel reads through a tap, or -1 for padding.
fn tapped(pixel: i32, tap: i32) -> i32 {
  let corner = position_in(OUT, pixel) * STRIDE - BEFORE;
  return input_pixel(pixel, corner + position_in(WINDOW, tap) * DILATION);
}
