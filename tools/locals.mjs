// Usage: node tools/locals.mjs MODULE.wasm
// Renumbers each function's locals so that like code has like bytes, which gzips 5% smaller. Two in
// five instructions name a local, and the compiler's numbers differ from one function to the next.
import { readFileSync, writeFileSync } from 'node:fs';
import { rewriteCode } from './wasm-code.mjs';

/** @typedef {import('./wasm-code.mjs').Body} Body */
/** @typedef {import('./wasm-code.mjs').Local} Local */
/** @typedef {{start: number, slots: (Local | undefined)[]}} Range The indices of one type. */
/** @typedef {Map<number, number>} Tally How often each index is used in one context. */
/** @typedef {{local: Local, tally: Tally}} Use */

const [I32, I64, F32, F64, V128] = [0x7f, 0x7e, 0x7d, 0x7c, 0x7b];
const GLOBAL_SET = 0x24;

/** Functions can only agree on indices that they all have, so these may leave some unused. */
const [FRAME_INDEX, LEAST_I32_END, FIRST_VECTOR] = [8, 12, 32];

/** A context is the code around a use: so many instructions before it, and so many after. */
// biome-ignore format: a table
const CONTEXTS = [[1, 1], [0, 2], [2, 0], [2, 2], [0, 4], [4, 0]];

/** About as far as gzip looks for a match. */
const WINDOW_BYTES = 30_000;
const ROUNDS = 3;

/** The local that holds the function's stack frame, if any. @param {Body} body */
function frameOf({ instructions }) {
  const at = instructions.findIndex(({ code }) => code[0] === GLOBAL_SET);
  const local = instructions[at - 1]?.local;
  return local?.isParameter ? undefined : local;
}

/** @param {Range} range */
function applyRange({ start, slots }) {
  for (const [at, local] of slots.entries()) if (local) local.index = start + at;
}

/** A first numbering: by type, and then by use. @param {Body} body @returns {Range[]} */
function numberByUse(body) {
  const uses = new Map();
  for (const { local } of body.instructions) uses.set(local, (uses.get(local) ?? 0) + 1);
  const sorted = body.locals.toSorted((a, b) => uses.get(b) - uses.get(a));
  const frame = frameOf(body);
  const ranges = [];
  let start = body.parameterCount;
  for (const type of [I32, I64, F32, F64, V128]) {
    if (!sorted.some((local) => local.type === type)) continue;
    const slots = sorted.filter((local) => local.type === type && local !== frame);
    if (type === I32)
      slots.length = Math.max(slots.length, LEAST_I32_END - start - (frame ? 1 : 0));
    if (type === frame?.type) slots.splice(Math.max(FRAME_INDEX - start, 0), 0, frame);
    if (type === V128) start = Math.max(start, FIRST_VECTOR);
    ranges.push({ start, slots });
    start += slots.length;
  }
  ranges.forEach(applyRange);
  return ranges;
}

/**
 * Each use of a local, once for each of its contexts.
 * @param {Body} body
 * @param {Map<string, Tally>} tallies By context.
 * @returns {Use[]}
 */
function usesOf({ instructions }, tallies) {
  const words = instructions.map(({ code }) => code.toString('latin1'));
  return instructions.flatMap(({ local }, at) => {
    if (!local) return [];
    return CONTEXTS.map(([before, after]) => {
      const context = `${before} ${words.slice(Math.max(at - before, 0), at + after + 1)}`;
      const tally = tallies.get(context) ?? new Map();
      tallies.set(context, tally);
      return { local, tally };
    });
  });
}

/** @param {Use[]} uses @param {number} change */
function count(uses, change) {
  for (const { local, tally } of uses) {
    tally.set(local.index, (tally.get(local.index) ?? 0) + change);
  }
}

/** How well each index suits each local: how common it is in the local's contexts. @param {Use[]} uses */
function scoresOf(uses) {
  /** @type {Map<Local | undefined, number[]>} */
  const scores = new Map();
  for (const { local, tally } of uses) {
    const score = scores.get(local) ?? [];
    scores.set(local, score);
    // One match is worth most. Whole numbers keep the result the same on every host.
    for (const [index, times] of tally) {
      score[index] = (score[index] ?? 0) + Math.round(16 * Math.log2(1 + 4 * times));
    }
  }
  return scores;
}

/**
 * Swaps locals for as long as that raises their scores.
 * @param {Range} range
 * @param {ReturnType<typeof scoresOf>} scores
 */
function improve({ start, slots }, scores) {
  /** @type {(from: number, to: number) => number} */
  const score = (from, to) => scores.get(slots[from])?.[start + to] ?? 0;
  for (let hasSwapped = true; hasSwapped; ) {
    hasSwapped = false;
    for (let a = 0; a < slots.length; a++) {
      for (let b = 0; b < a; b++) {
        if (score(a, b) + score(b, a) <= score(a, a) + score(b, b)) continue;
        [slots[a], slots[b]] = [slots[b], slots[a]];
        hasSwapped = true;
      }
    }
  }
  applyRange({ start, slots });
}

/** Makes each function in turn imitate the others in its window. @param {Body[]} bodies */
function renumber(bodies) {
  const tallies = new Map();
  const functions = bodies.map((body) => ({
    offset: body.offset,
    ranges: numberByUse(body),
    uses: usesOf(body, tallies),
  }));
  for (let round = 0; round < ROUNDS; round++) {
    for (const tally of tallies.values()) tally.clear();
    let [first, end] = [0, 0];
    for (const { offset, ranges, uses } of functions) {
      while (functions[end]?.offset < offset + WINDOW_BYTES) count(functions[end++].uses, 1);
      while (functions[first].offset < offset - WINDOW_BYTES) count(functions[first++].uses, -1);
      count(uses, -1);
      const scores = scoresOf(uses);
      for (const range of ranges) improve(range, scores);
      count(uses, 1);
    }
  }
}

/** Engines with SIMD ignore these hints, and one value gzips better than five. @param {Body} body */
function clearAlignments({ instructions }) {
  for (const { code, alignmentAt } of instructions) if (alignmentAt) code[alignmentAt] = 0;
}

const [path] = process.argv.slice(2);
const rewritten = rewriteCode(readFileSync(path), (bodies) => {
  bodies.forEach(clearAlignments);
  renumber(bodies);
});
writeFileSync(path, rewritten);
