// Usage: node tools/locals.mjs MODULE.wasm
// Renumbers each function's locals so that like code has like bytes, which gzips 6% smaller. Two in
// five instructions name a local, and the compiler's numbers differ from one function to the next.
import { readFileSync, writeFileSync } from 'node:fs';
import { rewriteCode } from './wasm-code.mjs';
import { splitLocals } from './wasm-lifetimes.mjs';

/** @typedef {import('./wasm-code.mjs').Body} Body */
/** @typedef {import('./wasm-code.mjs').Local} Local */
/** @typedef {import('./wasm-lifetimes.mjs').Variable} Variable */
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
const ROUNDS = 6;

/**
 * A first numbering: by type, and then by use.
 * @param {Body} body
 * @returns {number[]} The type of each index that a variable may take.
 */
function numberByUse({ parameters, instructions }) {
  const uses = new Map();
  for (const { local } of instructions) {
    if (local && !parameters.includes(local)) uses.set(local, (uses.get(local) ?? 0) + 1);
  }
  const sorted = [...uses.keys()].sort((a, b) => uses.get(b) - uses.get(a));
  // The address of the stack frame is stored just before the stack pointer moves.
  const frame =
    instructions[instructions.findIndex(({ code }) => code[0] === GLOBAL_SET) - 1]?.local;
  const types = parameters.map(({ type }) => type);
  for (const type of [I32, I64, F32, F64, V128]) {
    const slots = sorted.filter((local) => local.type === type);
    if (!slots.length) continue;
    const start = Math.max(types.length, type === V128 ? FIRST_VECTOR : 0);
    if (type === I32) slots.length = Math.max(slots.length, LEAST_I32_END - start);
    if (frame && slots.includes(frame)) {
      slots.splice(slots.indexOf(frame), 1);
      slots.splice(Math.max(FRAME_INDEX - start, 0), 0, frame);
    }
    for (const [at, local] of slots.entries()) {
      types[start + at] = type;
      if (local) local.index = start + at;
    }
  }
  return types;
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
  /** @type {Map<Local, number[]>} */
  const scores = new Map();
  for (const { local, tally } of uses) {
    const score = scores.get(local) ?? [];
    scores.set(local, score);
    // One match is worth most. Whole numbers keep rounding from passing for a gain.
    for (const [index, times] of tally) {
      score[index] = (score[index] ?? 0) + Math.round(16 * Math.log2(1 + 4 * times));
    }
  }
  return scores;
}

/**
 * Moves a variable to `target` if that raises the total score. Those in its way take its old index,
 * and so on in turn.
 * @param {Variable} first
 * @param {number} target
 * @param {(variable: Variable, index: number) => number} score
 */
function tryMove(first, target, score) {
  const source = first.index;
  if (score(first, target) <= score(first, source)) return false;
  const moves = new Map([[first, target]]);
  let gain = 0;
  for (const [variable, to] of moves) {
    if (variable.isFixed) return false;
    gain += score(variable, to) - score(variable, variable.index);
    for (const other of variable.conflicts)
      if (other.index === to) moves.set(other, variable.index);
  }
  if (gain <= 0) return false;
  for (const [variable, to] of moves) variable.index = to;
  return true;
}

/** @param {Variable[]} variables @param {number[]} types @param {Map<Local, number[]>} scores */
function improve(variables, types, scores) {
  /** @type {(variable: Variable, index: number) => number} */
  const score = (variable, index) => scores.get(variable)?.[index] ?? 0;
  for (let hasMoved = true; hasMoved; ) {
    hasMoved = false;
    for (const variable of variables) {
      types.forEach((type, index) => {
        if (type === variable.type && tryMove(variable, index, score)) hasMoved = true;
      });
    }
  }
}

/** Makes each function in turn imitate the others in its window. @param {Body[]} bodies */
function renumber(bodies) {
  const tallies = new Map();
  const functions = bodies.map((body) => {
    const types = numberByUse(body);
    const variables = splitLocals(body.instructions);
    return { offset: body.offset, types, variables, uses: usesOf(body, tallies) };
  });
  for (let round = 0; round < ROUNDS; round++) {
    for (const tally of tallies.values()) tally.clear();
    let [first, end] = [0, 0];
    for (const { offset, types, variables, uses } of functions) {
      while (functions[end]?.offset < offset + WINDOW_BYTES) count(functions[end++].uses, 1);
      while (functions[first].offset < offset - WINDOW_BYTES) count(functions[first++].uses, -1);
      count(uses, -1);
      improve(variables, types, scoresOf(uses));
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
