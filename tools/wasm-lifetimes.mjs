// Splits the locals of a wasm function into the variables that share them, and finds which of those
// are alive together. Any numbering that keeps such variables apart computes the same.

/** @typedef {import('./wasm-code.mjs').Instruction} Instruction */
/** @typedef {import('./wasm-code.mjs').Local} Local */

/**
 * A local from some writes to the reads that they reach.
 * @typedef {object} Variable
 * @property {number} type
 * @property {number} index
 * @property {boolean} isFixed It holds an argument or a local's initial zero, so it keeps its index.
 * @property {Set<Variable>} conflicts Those that may not share its index.
 */

const [UNREACHABLE, BLOCK, LOOP, IF, ELSE, END] = [0x00, 0x02, 0x03, 0x04, 0x05, 0x0b];
const [BRANCH, BRANCH_TABLE, RETURN, LOCAL_GET] = [0x0c, 0x0e, 0x0f, 0x20];
const JUMPS = [UNREACHABLE, ELSE, BRANCH, BRANCH_TABLE, RETURN];

/** The position before the first instruction. */
const ENTRY = -1;

/** For each instruction, the positions that may run just before it. @param {Instruction[]} instructions */
function predecessorsOf(instructions) {
  const before = instructions.map((_, at) =>
    JUMPS.includes(instructions[at - 1]?.code[0]) ? [] : [at - 1],
  );
  /** @type {{start: number, exits: number[]}[]} An `if` counts as its own exit until its `else`. */
  const blocks = [{ start: ENTRY, exits: [] }];
  for (const [at, { code, labels = [] }] of instructions.entries()) {
    const [opcode] = code;
    const innermost = blocks[blocks.length - 1];
    if (opcode === BLOCK || opcode === LOOP) blocks.push({ start: at, exits: [] });
    if (opcode === IF) blocks.push({ start: at, exits: [at] });
    if (opcode === ELSE) {
      before[at + 1].push(innermost.start);
      innermost.exits[0] = at;
    }
    if (opcode === END) {
      before[at].push(...innermost.exits);
      blocks.pop();
    }
    for (const label of labels) {
      const { start, exits } = blocks[blocks.length - 1 - label];
      (instructions[start]?.code[0] === LOOP ? before[start] : exits).push(at);
    }
  }
  return before;
}

/** @param {Instruction} [instruction] */
const writtenBy = (instruction) =>
  instruction?.code[0] === LOCAL_GET ? undefined : instruction?.local;

/**
 * Walks back from each read of a local to its writes. Walks that meet are one variable.
 * @param {Local} local
 * @param {Instruction[]} instructions
 * @param {number[][]} before
 * @returns {Map<number, Variable>} What the local holds after each position, where that matters.
 */
function lifetimesOf(local, instructions, before) {
  /** @type {Map<number, Variable>} */
  const holds = new Map();
  for (const [at, instruction] of instructions.entries()) {
    if (instruction.local !== local || holds.has(at)) continue;
    const variable = { type: local.type, index: local.index, isFixed: false, conflicts: new Set() };
    const met = new Set();
    const walk = new Set([at]);
    for (const position of walk) {
      if (holds.has(position)) met.add(holds.get(position));
      else if (writtenBy(instructions[position]) !== local) {
        for (const earlier of before[position] ?? []) walk.add(earlier);
      }
    }
    for (const [position, other] of holds) if (met.has(other)) walk.add(position);
    for (const position of walk) holds.set(position, variable);
    variable.isFixed = walk.has(ENTRY);
  }
  return holds;
}

/**
 * Makes each instruction name a variable in place of its local.
 * @param {Instruction[]} instructions
 * @returns {Variable[]}
 */
export function splitLocals(instructions) {
  const before = predecessorsOf(instructions);
  const locals = new Set(instructions.flatMap(({ local }) => local ?? []));
  const lifetimes = new Map(
    [...locals].map((local) => [local, lifetimesOf(local, instructions, before)]),
  );
  const variables = new Set();
  for (const [at, instruction] of instructions.entries()) {
    const variable = instruction.local && lifetimes.get(instruction.local)?.get(at);
    if (!variable) continue;
    for (const holds of writtenBy(instruction) ? lifetimes.values() : []) {
      const other = holds.get(at);
      if (!other || other === variable) continue;
      variable.conflicts.add(other);
      other.conflicts.add(variable);
    }
    instruction.local = variable;
    variables.add(variable);
  }
  return [...variables];
}
