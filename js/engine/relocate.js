// A wasm memory can neither shrink nor outgrow its maximum. So between calls an engine moves to
// another: a new instance, on a copy in which every address means what it did.
import { ALL_PAGES, FIRST_PAGES, PAGE, TOLERATED_WASTE } from './engine.js';

/** @typedef {import('./engine.js').Engine} Engine */

const SMALLEST_HOLE = 1 << 20;

/**
 * The starts and ends of all that lies between the heap's large holes, found by allocating those.
 * @param {Engine} engine
 */
function usedRanges({ exports }) {
  const stack = exports.km_get_stack();
  const end = exports.km_fix_heap(true) >>> 0;
  /** @type {{address: number, size: number}[]} */
  const holes = [];
  for (let size = 1 << 30; size >= SMALLEST_HOLE; ) {
    try {
      holes.push({ address: exports.km_host_allocate(size) >>> 0, size });
    } catch {
      exports.km_set_stack(stack);
      size /= 2;
    }
  }
  for (const { address } of holes) exports.km_free(address);
  exports.km_fix_heap(false);
  holes.sort((a, b) => a.address - b.address);
  const starts = [0, ...holes.map(({ address, size }) => address + size)];
  return starts.map((start, at) => [start, holes[at]?.address ?? end]);
}

/**
 * Moves the engine, unless the host refuses. Holes are left untouched, so they take no real memory.
 * @param {Engine} engine
 * @param {number} maximum In pages.
 * @returns {boolean} Whether it moved.
 */
export function relocate(engine, maximum) {
  const ranges = usedRanges(engine);
  const initial = Math.max(FIRST_PAGES, Math.ceil(ranges[ranges.length - 1][1] / PAGE));
  let memory;
  let instance;
  try {
    memory = new WebAssembly.Memory({ initial, maximum, shared: engine.isShared });
    instance = new WebAssembly.Instance(engine.module, engine.imports(memory));
  } catch {
    return false;
  }
  const [from, to] = [engine.bytes(), new Uint8Array(memory.buffer)];
  for (const [start, end] of ranges) to.set(from.subarray(start, end), start);
  engine.forgetMemory();
  engine.memory = memory;
  engine.exports = /** @type {any} */ (instance.exports);
  return true;
}

/**
 * Gives back what a disposed model left, if that is most of an engine that others still use.
 * @param {Engine} engine
 */
export function shrink(engine) {
  const { km_live_bytes, km_peak_bytes } = engine.exports;
  if (!km_live_bytes) return; // its last model has gone meanwhile
  if (km_peak_bytes() >>> 0 <= 2 * (km_live_bytes() >>> 0) + TOLERATED_WASTE) return;
  if (engine.pool) engine.pool.move();
  else relocate(engine, ALL_PAGES);
}
