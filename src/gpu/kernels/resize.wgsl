const FOURS = (CHANNELS + 3) / 4;

fn source_at(image: i32, row: i32, column: i32, channel: i32) -> vec4f {
  let pixel = (image * size.height + row) * size.width + column;
  return x4(pixel * CHANNELS + channel, CHANNELS - channel);
}

fn each(item: i32) {
  let pixel = item / FOURS;
  let channel = item % FOURS * 4;
  set_out4(pixel * CHANNELS + channel, CHANNELS - channel, resized(pixel, channel));
}
