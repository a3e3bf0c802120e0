// Usage: node tools/locals.mjs MODULE.wasm
// Renumbers each function's locals by type and then by use, and drops the unused. Binaryen numbers
// them before its last step removes some uses, and like numbers in like code gzip better.
import { readFileSync, writeFileSync } from 'node:fs';

const SECTION = { types: 1, functions: 3, code: 10 };
const [LOCAL_GET, LOCAL_TEE, BRANCH_TABLE] = [0x20, 0x22, 0x0e];

/**
 * What follows each range of opcodes, by prefix: so many LEB128 numbers, and then so many bytes.
 * @type {Record<number, [first: number, last: number, numbers: number, bytes?: number][]>}
 */
// biome-ignore format: a table
const IMMEDIATES = {
  0: [
    [0x00, 0x01, 0], [0x02, 0x04, 1], [0x05, 0x05, 0], [0x0b, 0x0b, 0], [0x0c, 0x0e, 1], [0x0f, 0x0f, 0],
    [0x10, 0x10, 1], [0x11, 0x11, 2], [0x1a, 0x1b, 0], [0x23, 0x24, 1], [0x28, 0x3e, 2], [0x3f, 0x42, 1],
    [0x43, 0x43, 0, 4], [0x44, 0x44, 0, 8], [0x45, 0xc4, 0],
  ],
  252: [[0, 7, 0], [8, 8, 2], [9, 9, 1], [10, 10, 2], [11, 11, 1]],
  253: [
    [0, 11, 2], [12, 13, 0, 16], [14, 20, 0], [21, 34, 0, 1], [35, 83, 0], [84, 91, 2, 1], [92, 93, 2],
    [94, 275, 0],
  ],
  254: [[0, 2, 2], [3, 3, 1], [0x10, 0x4e, 2]],
};

const [path] = process.argv.slice(2);
const bytes = readFileSync(path);
let at = 8;

function number() {
  let value = 0;
  for (let scale = 1; ; scale *= 128) {
    value += (bytes[at] & 127) * scale;
    if (bytes[at++] < 128) return value;
  }
}

/** @type {<T>(read: (index: number) => T) => T[]} */
const list = (read) => Array.from({ length: number() }, (_, index) => read(index));

/** @type {(value: number) => number[]} */
const encoded = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...encoded(value >>> 7)]);

/** @param {Uint8Array} content */
const sized = (content) => Buffer.concat([Buffer.from(encoded(content.length)), content]);

/** Passes one instruction. @returns {number | undefined} The local that it names. */
function instruction() {
  const first = bytes[at++];
  if (first >= LOCAL_GET && first <= LOCAL_TEE) return number();
  if (first === BRANCH_TABLE) list(number); // which ends as a branch does
  const [prefix, opcode] = first >= 0xfc ? [first, number()] : [0, first];
  const row = IMMEDIATES[prefix].find(([low, high]) => opcode >= low && opcode <= high);
  if (!row) throw new Error(`${path} has an unknown opcode before byte ${at}.`);
  Array.from({ length: row[2] }, number);
  at += row[3] ?? 0;
  return undefined;
}

function countParameters() {
  at++; // the mark of a function type
  const parameters = list(number);
  list(number);
  return parameters.length;
}

/** @param {number} parameterCount */
function renumberedBody(parameterCount) {
  const end = number() + at;
  const types = list(() => Array(number()).fill(bytes[at++])).flat();
  const locals = types.map((type) => ({ type, uses: 0, index: 0 }));
  const pieces = [];
  let start = at;
  while (at < end) {
    const operand = at + 1;
    const local = locals[(instruction() ?? -1) - parameterCount];
    if (!local) continue;
    local.uses++;
    pieces.push({ code: bytes.subarray(start, operand), local });
    start = at;
  }
  const used = locals.filter(({ uses }) => uses).sort((a, b) => b.type - a.type || b.uses - a.uses);
  /** @type {Map<number, number>} */
  const counts = new Map();
  used.forEach((local, place) => {
    local.index = parameterCount + place;
    counts.set(local.type, (counts.get(local.type) ?? 0) + 1);
  });
  const declared = [...counts].flatMap(([type, count]) => [...encoded(count), type]);
  const code = pieces.flatMap(({ code, local }) => [code, Buffer.from(encoded(local.index))]);
  return Buffer.concat([
    Buffer.from([counts.size, ...declared]),
    ...code,
    bytes.subarray(start, end),
  ]);
}

/** @type {number[]} Of each type, and then of each function. */
let parameterCounts = [];
while (at < bytes.length) {
  const id = bytes[at++];
  const start = at;
  const end = number() + at;
  if (id === SECTION.types) parameterCounts = list(countParameters);
  if (id === SECTION.functions) parameterCounts = list(() => parameterCounts[number()]);
  if (id === SECTION.code) {
    const bodies = list((index) => sized(renumberedBody(parameterCounts[index])));
    const code = Buffer.concat([Buffer.from(encoded(bodies.length)), ...bodies]);
    writeFileSync(
      path,
      Buffer.concat([bytes.subarray(0, start), sized(code), bytes.subarray(end)]),
    );
  }
  at = end;
}
