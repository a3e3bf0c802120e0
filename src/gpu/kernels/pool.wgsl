// As in TensorFlow, the largest passes over a NaN, and is finite.

fn each(item: i32) {
  let pixel = item / CHANNEL_FOURS;
  let channel = item % CHANNEL_FOURS * 4;
  let n = CHANNELS - channel;
  var result = vec4(select(0, -LARGEST_FLOAT, IS_MAX));
  var earlier = vec4f(); // a long sum starts afresh every so often, to lose few digits
  var count = 0;
  for (var tap = 0; tap < TAPS; tap++) {
    let source = tapped(pixel, tap);
    if source < 0 && !PADS_WITH_ZEROS { continue; }
    var v = vec4f();
    if source >= 0 { v = x4(source * CHANNELS + channel, n); }
    result = select(result + v, select(result, v, v > result), IS_MAX);
    count++;
    if !IS_MAX && TAPS > 256 && count % 256 == 0 {
      earlier += result;
      result = vec4f();
    }
  }
  set_out4(pixel * CHANNELS + channel, n, select((earlier + result) / f32(count), result, IS_MAX));
}
