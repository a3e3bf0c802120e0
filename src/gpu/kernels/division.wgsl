// The ops on integers that can fail.

fn divide_integers(a: i32, b: i32) -> i32 {
  if b == 0 { fail(); }
  return a / b;
}

fn floor_divide_integers(a: i32, b: i32) -> i32 {
  let quotient = divide_integers(a, b);
  return quotient - i32(quotient * b != a && (a < 0) != (b < 0));
}

fn integer_power(x: i32, y: i32) -> i32 {
  if y < 0 { fail(); }
  var result = 1;
  var square = x;
  for (var left = y; left > 0; left >>= 1) {
    if (left & 1) == 1 { result *= square; }
    square *= square;
  }
  return result;
}
