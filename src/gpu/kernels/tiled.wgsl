// A workgroup makes one tile of a product. It loads a slab of each side into its own memory, and
// each thread multiplies those into the four columns of ROWS_EACH rows that it keeps in registers.

const DOWN = THREADS / ACROSS;
const TILE_ROWS = DOWN * ROWS_EACH;
const FOURS = TILE_DEPTH / 4;

var<workgroup> lefts: array<vec4f, TILE_ROWS * FOURS>;
var<workgroup> rights: array<vec4f, TILE_DEPTH * ACROSS>;

fn run(group: i32, thread: i32) {
  let row_tiles = (size.rows + TILE_ROWS - 1) / TILE_ROWS;
  let column_tiles = (size.columns + 4 * ACROSS - 1) / (4 * ACROSS);
  let part = group / column_tiles / row_tiles;
  let top = group / column_tiles % row_tiles * TILE_ROWS;
  let across = thread % ACROSS;
  let down = thread / ACROSS;
  let column = (group % column_tiles * ACROSS + across) * 4;

  var sums = array<vec4f, ROWS_EACH>();
  var earlier = array<vec4f, ROWS_EACH>();
  for (var first = 0; first < size.depth; first += TILE_DEPTH) {
    for (var i = thread; i < TILE_ROWS * FOURS; i += THREADS) {
      let row = top + i / FOURS;
      let k = first + i % FOURS * 4;
      var v = vec4f();
      if row < size.rows && k < size.depth { v = left(part, row, k); }
      lefts[i] = v;
    }
    for (var k = down; k < TILE_DEPTH; k += DOWN) {
      rights[k * ACROSS + across] = right(part, first + k, column);
    }
    workgroupBarrier();

    for (var four = 0; four < FOURS; four++) {
      let at = 4 * four * ACROSS + across;
      let block = mat4x4(rights[at], rights[at + ACROSS], rights[at + 2 * ACROSS],
        rights[at + 3 * ACROSS]);
      for (var i = 0; i < ROWS_EACH; i++) {
        sums[i] += block * lefts[(down + i * DOWN) * FOURS + four];
      }
    }
    workgroupBarrier();

    // A long sum starts afresh every so often, so that it loses few digits.
    if IS_LONG && first % LONGEST_SUM == 0 {
      for (var i = 0; i < ROWS_EACH; i++) {
        earlier[i] += sums[i];
        sums[i] = vec4f();
      }
    }
  }
  for (var i = 0; i < ROWS_EACH; i++) {
    store(part, top + down + i * DOWN, column, earlier[i] + sums[i]);
  }
}
