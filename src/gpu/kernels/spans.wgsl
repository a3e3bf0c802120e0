// One pixel of a resized image. A line of a table has a first position, a count, and the weights.

fn resized(pixel: i32, channel: i32) -> vec4f {
  let image = pixel / size.columns / size.rows;
  let row = pixel / size.columns % size.rows * size.row_pitch;
  let column = pixel % size.columns * size.column_pitch;
  var sums = vec4f();
  for (var down = 0; down < row_spans(row + 1); down++) {
    var line = vec4f();
    for (var across = 0; across < column_spans(column + 1); across++) {
      let source = source_at(image, row_spans(row) + down, column_spans(column) + across, channel);
      line += source * bitcast<f32>(column_spans(column + 2 + across));
    }
    sums += line * bitcast<f32>(row_spans(row + 2 + down));
  }
  return sums;
}
