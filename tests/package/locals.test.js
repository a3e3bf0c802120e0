import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { rewriteCode } from '../../tools/wasm-code.mjs';
import { ROOT } from '../support/digits.js';

const [UNREACHABLE, BLOCK, LOOP, IF, ELSE, END] = [0x00, 0x02, 0x03, 0x04, 0x05, 0x0b];
const [BRANCH, BRANCH_TABLE, RETURN, LOCAL_GET] = [0x0c, 0x0e, 0x0f, 0x20];

/** A state has a bit for each write that a local may hold. Unreachable code has the empty one. */
function merged(first, second) {
  const all = new Map(first);
  for (const [index, writes] of second) all.set(index, (all.get(index) ?? 0n) | writes);
  return all;
}

/** What each read may see. The tool walks backward from reads, so this runs forward. */
function sourcesOfReads({ parameters, instructions }) {
  const ZERO = 1n;
  const bit = (at) => 2n << BigInt(at);
  const entry = new Map(instructions.flatMap(({ local }) => (local ? [[local.index, ZERO]] : [])));
  for (const { index } of parameters) entry.set(index, bit(instructions.length + index));
  const branchedTo = new Map();
  for (let last = '', sources = []; ; last = `${sources}`, sources = []) {
    let state = new Map(entry);
    const open = [{ at: -1 }];
    const arrivals = (at) => merged(state, branchedTo.get(at) ?? []);
    for (const [at, { code, local, labels = [] }] of instructions.entries()) {
      const [opcode] = code;
      if (opcode === LOCAL_GET) sources.push(state.get(local.index));
      else if (local && state.size) state.set(local.index, bit(at));
      if (opcode === LOOP) state = arrivals(at);
      if (opcode === BLOCK || opcode === LOOP) open.push({ at, isLoop: opcode === LOOP });
      if (opcode === IF) open.push({ at, skipped: new Map(state) });
      for (const label of opcode === ELSE ? [0] : labels) {
        branchedTo.set(open.at(-1 - label).at, arrivals(open.at(-1 - label).at));
      }
      if (opcode === ELSE) [state, open.at(-1).skipped] = [open.at(-1).skipped, undefined];
      if (opcode === END) {
        const block = open.pop();
        if (!block.isLoop) state = merged(arrivals(block.at), block.skipped ?? []);
      }
      if ([UNREACHABLE, BRANCH, BRANCH_TABLE, RETURN].includes(opcode)) state = new Map();
    }
    if (`${sources}` === last) return sources;
  }
}

function bodiesOf(path) {
  const bodies = [];
  rewriteCode(readFileSync(path), (read) => bodies.push(...read));
  return bodies;
}

test('after locals are renumbered, each read sees the writes that it saw before', (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'kerasm-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const [original, copy] = [join(ROOT, 'js/dist/kerasm-core.wasm'), join(folder, 'copy.wasm')];
  copyFileSync(original, copy);
  execFileSync(process.execPath, [join(ROOT, 'tools/locals.mjs'), copy]);

  assert(!readFileSync(copy).equals(readFileSync(original)));
  assert(WebAssembly.validate(readFileSync(copy)));
  const [before, after] = [original, copy].map(bodiesOf);
  for (const [at, body] of before.entries()) {
    assert.deepEqual(sourcesOfReads(after[at]), sourcesOfReads(body), `function ${at}`);
  }
});
