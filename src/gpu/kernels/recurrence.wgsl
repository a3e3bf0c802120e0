// A workgroup takes one sample through all its steps, and a thread has all the gates of a few
// units. With one gate it is a SimpleRNN, with three a GRU, and with four an LSTM.

const EACH = (UNITS + THREADS - 1) / THREADS;
const KERNEL_GATES = GATES - i32(RESETS_BEFORE); // the last then has a kernel of its own

var<workgroup> hidden: array<f32, UNITS>;
var<workgroup> reset_hidden: array<f32, UNITS>;

// What the hidden state adds to each gate of a unit.
fn recurrent_gates(unit: i32) -> vec4f {
  var sums = vec4f();
  for (var k = 0; k < UNITS; k++) {
    for (var g = 0; g < KERNEL_GATES; g++) {
      sums[g] += hidden[k] * kernel((k * KERNEL_GATES + g) * UNITS + unit);
    }
  }
  for (var g = 0; has_bias && !RESETS_BEFORE && g < GATES; g++) {
    sums[g] += bias(g * UNITS + unit);
  }
  return sums;
}

fn input_gates(at: i32, unit: i32) -> vec4f {
  var v = vec4f();
  for (var g = 0; g < GATES; g++) { v[g] = projected((at * GATES + g) * UNITS + unit); }
  return v;
}

// A unit's next hidden state and carry.
fn advance(unit: i32, given: vec4f, recurrent: vec4f, carry: f32) -> vec2f {
  let both = given + recurrent;
  if GATES == 1 { return vec2(activate(both.x), 0); }
  if GATES == 4 {
    let next_carry = gate(both.x) * activate(both.z) + gate(both.y) * carry;
    return vec2(gate(both.w) * activate(next_carry), next_carry);
  }
  var candidate = select(gate(both.y) * recurrent.z, 0, RESETS_BEFORE);
  for (var k = 0; RESETS_BEFORE && k < UNITS; k++) {
    candidate += reset_hidden[k] * candidate_kernel(k * UNITS + unit);
  }
  let kept = gate(both.x);
  return vec2(kept * hidden[unit] + (1 - kept) * activate(given.z + candidate), 0);
}

fn run(sample: i32, thread: i32) {
  var states = array<vec2f, EACH>();
  var outputs = array<f32, EACH>();
  var gates = array<vec4f, EACH>();
  for (var unit = thread; unit < UNITS; unit += THREADS) {
    states[unit / THREADS] =
      vec2(first_hidden(sample * UNITS + unit), first_carry(sample * UNITS + unit));
  }
  for (var turn = 0; turn < size.steps; turn++) {
    let at = sample * size.steps + select(turn, size.steps - 1 - turn, BACKWARDS);
    for (var unit = thread; unit < UNITS; unit += THREADS) {
      hidden[unit] = states[unit / THREADS].x;
    }
    workgroupBarrier();
    for (var unit = thread; unit < UNITS; unit += THREADS) {
      let own = recurrent_gates(unit);
      gates[unit / THREADS] = own;
      if RESETS_BEFORE {
        reset_hidden[unit] = gate(own.y + input_gates(at, unit).y) * hidden[unit];
      }
    }
    workgroupBarrier();
    for (var unit = thread; unit < UNITS; unit += THREADS) {
      let i = unit / THREADS;
      if !has_mask || mask(at) != 0 {
        states[i] = advance(unit, input_gates(at, unit), gates[i], states[i].y);
        outputs[i] = states[i].x;
      } else if ZEROES_MASKED {
        outputs[i] = 0;
      }
      set_sequence(at * UNITS + unit, outputs[i]);
    }
  }
  for (var unit = thread; unit < UNITS; unit += THREADS) {
    set_last_hidden(sample * UNITS + unit, states[unit / THREADS].x);
    set_last_carry(sample * UNITS + unit, states[unit / THREADS].y);
  }
}
