// The second half of a transposed convolution: each output adds up the patches that reach it.

fn each(item: i32) {
  let pixel = item / CHANNEL_FOURS;
  let channel = item % CHANNEL_FOURS * 4;
  let n = CHANNELS - channel;
  var sums = bias4(channel, n);
  for (var tap = 0; tap < TAPS; tap++) {
    let corner = position_in(OUT, pixel) + BEFORE - position_in(WINDOW, tap) * DILATION;
    let source = input_pixel(pixel, corner / STRIDE);
    if source >= 0 && all(corner / STRIDE * STRIDE == corner) {
      sums += x4((source * TAPS + tap) * CHANNELS + channel, n);
    }
  }
  set_out4(pixel * CHANNELS + channel, n, sums);
}
