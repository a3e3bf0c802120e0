// Makes a model's input from a texture, with the numbers that imageToTensor gives.

@group(0) @binding(9) var frame: texture_2d<f32>;

fn source_at(image: i32, row: i32, column: i32, channel: i32) -> vec4f {
  let place = vec2(column + size.left, row + size.top);
  if any(vec2u(place) >= textureDimensions(frame)) { return vec4f(); }
  return round(255 * textureLoad(frame, place, 0));
}

fn each(pixel: i32) {
  let mixing = mat4x4(colours4(0, 4), colours4(4, 4), colours4(8, 4), colours4(12, 4));
  let v = mixing * resized(pixel, 0) + colours4(16, 4);
  for (var i = 0; i < CHANNELS; i++) {
    set_out(select(pixel * CHANNELS + i, i * size.count + pixel, IS_CHANNELS_FIRST), v[i]);
  }
}
