// A workgroup has a few queries of one head, and goes through the keys a tile at a time. It keeps
// each query's largest score so far and rescales its sums when that grows, so no score is stored.

const TILE_KEYS = 32;
const LANES = THREADS / TILE_QUERIES; // the threads of one query
const KEYS_EACH = TILE_KEYS / LANES;
const SLAB = 4 * LANES;               // the depth that is loaded at once
const VALUE_FOURS = (VALUE_DEPTH + SLAB - 1) / SLAB;

// As in Keras.
const MASKED = select(-2.372671e38f, -1e9f, MASK_ADDS || MASK_ZEROES);

// With causality alone, each query sees some key, so those that none of them sees have no weight.
const SKIPS_LATER_KEYS = IS_CAUSAL && WINDOW == 0 && !has_bias &&
  !(has_query_mask || has_key_mask || has_pair_mask);

// Rows are one longer than they need be, so that threads read different banks.
var<workgroup> query_slab: array<array<vec4f, LANES + 1>, TILE_QUERIES>;
var<workgroup> key_slab: array<array<vec4f, LANES + 1>, TILE_KEYS>;
var<workgroup> scores: array<array<f32, TILE_KEYS + 1>, TILE_QUERIES>;
var<workgroup> weights: array<array<f32, TILE_KEYS + 1>, TILE_QUERIES>;

// A place is a batch, a head, a query and a key.
fn query_row(place: vec4i) -> i32 { return (place.x * size.queries + place.z) * HEADS + place.y; }
fn key_row(place: vec4i) -> i32 {
  return (place.x * size.keys + place.w) * GROUPS + place.y / (HEADS / GROUPS);
}
fn with_key(place: vec4i, key: i32) -> vec4i { return vec4(place.xyz, key); }

fn is_seen(place: vec4i) -> bool {
  return !(IS_CAUSAL && place.w > place.z) && !(WINDOW > 0 && abs(place.w - place.z) >= WINDOW) &&
    !(has_query_mask && query_mask_at(place) == 0) && !(has_key_mask && key_mask_at(place) == 0) &&
    !(has_pair_mask && pair_mask_at(place) == 0);
}

fn score_four(query: vec4f, key: vec4f, k: i32) -> f32 {
  if !has_score_weights { return dot(query, key); }
  if k >= DEPTH { return 0; }
  let v = query + key;
  return dot(score_weights4(k, DEPTH - k), vec4(hyperbolic_tangent(v.x), hyperbolic_tangent(v.y),
    hyperbolic_tangent(v.z), hyperbolic_tangent(v.w)));
}

// Fills `scores` for the tile of keys that starts at the place's.
fn score_tile(place: vec4i, row: i32, lane: i32) {
  var sums = array<f32, KEYS_EACH>();
  for (var first = 0; first < DEPTH; first += SLAB) {
    let k = first + 4 * lane;
    var v = vec4f();
    if k < DEPTH { v = queries4(query_row(place) * DEPTH + k, DEPTH - k); }
    query_slab[row][lane] = v;
    for (var key = row; key < TILE_KEYS; key += TILE_QUERIES) {
      let from_row = key_row(with_key(place, min(place.w + key, size.keys - 1)));
      if k < DEPTH { v = keys4(from_row * DEPTH + k, DEPTH - k); }
      key_slab[key][lane] = v;
    }
    workgroupBarrier();
    for (var four = 0; four < LANES; four++) {
      let query = query_slab[row][four];
      for (var i = 0; i < KEYS_EACH; i++) {
        sums[i] += score_four(query, key_slab[lane + i * LANES][four], first + 4 * four);
      }
    }
    workgroupBarrier();
  }
  for (var i = 0; i < KEYS_EACH; i++) {
    let own = with_key(place, min(place.w + lane + i * LANES, size.keys - 1));
    var score = select(sums[i] * scale(), sums[i], has_score_weights);
    if has_bias { score += bias_at(own); }
    if !is_seen(own) { score = select(MASKED, score + MASKED, MASK_ADDS); }
    scores[row][lane + i * LANES] = score;
  }
  workgroupBarrier();
}

fn run(group: i32, thread: i32) {
  let tiles = (size.queries + TILE_QUERIES - 1) / TILE_QUERIES;
  let top = group % tiles * TILE_QUERIES;
  let row = thread / LANES;
  let lane = thread % LANES;
  let place = vec4(group / tiles / HEADS, group / tiles % HEADS,
    min(top + row, size.queries - 1), 0);
  let end = select(size.keys, min(size.keys, top + TILE_QUERIES), SKIPS_LATER_KEYS);

  var largest = -LARGEST_FLOAT;
  var total = 0.0;
  var sums = array<vec4f, VALUE_FOURS>();
  for (var first = 0; first < end; first += TILE_KEYS) {
    score_tile(with_key(place, first), row, lane);
    let count = min(TILE_KEYS, size.keys - first);
    let before = largest;
    for (var key = 0; key < count; key++) {
      if scores[row][key] > largest { largest = scores[row][key]; }
    }
    for (var key = lane; key < count; key += LANES) {
      weights[row][key] = exponential(scores[row][key] - largest);
    }
    workgroupBarrier();

    let shrinking = exponential(before - largest);
    total *= shrinking;
    for (var i = 0; i < VALUE_FOURS; i++) { sums[i] *= shrinking; }
    for (var key = 0; key < count; key++) {
      let own = with_key(place, first + key);
      var weight = weights[row][key];
      total += weight;
      if MASK_ZEROES && !is_seen(own) { weight = 0; }
      for (var i = 0; i < VALUE_FOURS; i++) {
        let k = i * SLAB + 4 * lane;
        if k < VALUE_DEPTH {
          sums[i] += weight * values4(key_row(own) * VALUE_DEPTH + k, VALUE_DEPTH - k);
        }
      }
    }
  }
  for (var i = 0; i < VALUE_FOURS; i++) {
    let k = i * SLAB + 4 * lane;
    if k < VALUE_DEPTH && top + row < size.queries {
      set_out4(query_row(place) * VALUE_DEPTH + k, VALUE_DEPTH - k, sums[i] / total);
    }
  }
}
