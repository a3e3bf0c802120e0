fn each(item: i32) {
  let pixel = item / CHANNEL_FOURS;
  let channel = item % CHANNEL_FOURS * 4;
  let n = CHANNELS - channel;
  var sums = vec4f();
  for (var tap = 0; tap < TAPS; tap++) {
    let source = tapped(pixel, tap);
    if source < 0 { continue; }
    sums += x4(source * CHANNELS + channel, n) * kernel4(tap * CHANNELS + channel, n);
  }
  finish(pixel * CHANNELS + channel, channel, n, sums);
}
