// Reads the functions of a wasm module as instructions and locals, and writes them back.

/**
 * @typedef {object} Local
 * @property {number} type
 * @property {number} index
 *
 * @typedef {object} Instruction
 * @property {Buffer} code A view of its bytes, less the index of its local.
 * @property {Local} [local]
 * @property {number[]} [labels] Of a branch.
 * @property {number} [alignmentAt] Where `code` has the hint of a plain load or store.
 *
 * @typedef {object} Body
 * @property {number} offset Where it starts in the module that was read.
 * @property {Local[]} parameters
 * @property {Instruction[]} instructions
 */

const SECTION = { types: 1, functions: 3, code: 10 };
const [BRANCH, BRANCH_TABLE, CALL_INDIRECT, LOCAL_GET, LOCAL_TEE] = [0x0c, 0x0e, 0x11, 0x20, 0x22];
const [BULK, SIMD] = [252, 253];

/**
 * What follows each range of opcodes, by prefix: so many LEB128 numbers, and then so many bytes.
 * @type {Record<number, [first: number, last: number, numbers: number, bytes?: number][]>}
 */
// biome-ignore format: a table
const IMMEDIATES = {
  0: [
    [0x00, 0x01, 0], [0x02, 0x04, 1], [0x05, 0x05, 0], [0x0b, 0x0b, 0], [0x0f, 0x0f, 0],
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

/** @type {(value: number) => number[]} */
const encoded = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...encoded(value >>> 7)]);

/** @param {Uint8Array} content */
const sized = (content) => Buffer.concat([Buffer.from(encoded(content.length)), content]);

/** @param {Uint8Array[]} items */
const counted = (items) => Buffer.concat([Buffer.from(encoded(items.length)), ...items]);

class Reader {
  at = 8;

  /** @param {Buffer} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  byte = () => this.bytes[this.at++];

  number = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };

  /** @type {<T>(read: (index: number) => T) => T[]} */
  list = (read) => Array.from({ length: this.number() }, (_, index) => read(index));

  parameterTypes = () => {
    this.byte(); // the mark of a function type
    const types = this.list(this.byte);
    this.list(this.byte);
    return types;
  };

  /** @param {Local[]} locals @returns {Instruction} */
  instruction(locals) {
    const start = this.at;
    const code = () => this.bytes.subarray(start, this.at);
    const first = this.byte();
    if (first >= LOCAL_GET && first <= LOCAL_TEE) {
      return { code: code(), local: locals[this.number()] };
    }
    if (first >= BRANCH && first <= BRANCH_TABLE) {
      const labels = [...(first === BRANCH_TABLE ? this.list(this.number) : []), this.number()];
      return { code: code(), labels };
    }
    const [prefix, opcode] = first >= BULK ? [first, this.number()] : [0, first];
    const row = IMMEDIATES[prefix].find(([low, high]) => opcode >= low && opcode <= high);
    if (!row) throw new Error(`There is an unknown opcode before byte ${this.at}.`);
    const [, , numbers, bytes = 0] = row;
    const isAccess = numbers === 2 && (prefix === SIMD || (!prefix && first !== CALL_INDIRECT));
    const alignmentAt = isAccess ? this.at - start : undefined;
    for (let count = 0; count < numbers; count++) this.number();
    this.at += bytes;
    return { code: code(), alignmentAt };
  }

  /** @param {number[]} parameterTypes @returns {Body} */
  body(parameterTypes) {
    const offset = this.at;
    const end = this.number() + this.at;
    const declared = this.list(() => Array(this.number()).fill(this.byte())).flat();
    const locals = [...parameterTypes, ...declared].map((type, index) => ({ type, index }));
    const instructions = [];
    while (this.at < end) instructions.push(this.instruction(locals));
    return { offset, parameters: locals.slice(0, parameterTypes.length), instructions };
  }
}

/** A gap between indices is declared as more locals of the type before it. @param {Body} body */
function declarations({ parameters, instructions }) {
  const sorted = instructions
    .flatMap(({ local }) => (local && local.index >= parameters.length ? local : []))
    .sort((a, b) => a.index - b.index);
  const runs = [];
  let start = parameters.length;
  for (const [at, { type, index }] of sorted.entries()) {
    const next = sorted[at + 1];
    if (next?.type === type) continue;
    const end = next?.index ?? index + 1;
    runs.push(Buffer.from([...encoded(end - start), type]));
    start = end;
  }
  return counted(runs);
}

/** @param {Body} body */
function bodyBytes(body) {
  const pieces = body.instructions.flatMap(({ code, local }) =>
    local ? [code, Buffer.from(encoded(local.index))] : [code],
  );
  return sized(Buffer.concat([declarations(body), ...pieces]));
}

/**
 * @param {Buffer} bytes A module.
 * @param {(bodies: Body[]) => void} change May replace or renumber locals, and edit code in place.
 */
export function rewriteCode(bytes, change) {
  const reader = new Reader(bytes);
  /** @type {number[][]} Of each type, and then of each function. */
  let parameters = [];
  while (reader.at < bytes.length) {
    const id = reader.byte();
    const start = reader.at;
    const end = reader.number() + reader.at;
    if (id === SECTION.types) parameters = reader.list(reader.parameterTypes);
    if (id === SECTION.functions) parameters = reader.list(() => parameters[reader.number()]);
    if (id === SECTION.code) {
      const bodies = reader.list((index) => reader.body(parameters[index]));
      change(bodies);
      const code = sized(counted(bodies.map(bodyBytes)));
      return Buffer.concat([bytes.subarray(0, start), code, bytes.subarray(end)]);
    }
    reader.at = end;
  }
  return bytes;
}
