// Watches the wasm memories that the package makes, without keeping them, and plays a host with
// less to give. Import it before loading a model.
import { setTimeout } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { sequential } from '../formats/fixtures.js';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

export const MB = 1 << 20;
const PAGE = 65536;

/** `mostShared` is refused past; `mostPlain` only stops growth. `reserved` lists shared maximums. */
export const host = { mostShared: Infinity, mostPlain: Infinity, reserved: [] };
const made = [];

WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
  construct(Memory, [{ initial, maximum, shared }]) {
    if (shared && maximum * PAGE > host.mostShared) throw new RangeError('Out of memory');
    if (shared) host.reserved.push(maximum * PAGE);
    const most = shared ? maximum : Math.min(maximum, host.mostPlain / PAGE);
    const memory = new Memory({ initial, maximum: most, shared });
    made.push(new WeakRef(memory));
    return memory;
  },
});

/** Sets some of `host` for one test. */
export function limitHost(t, limits) {
  const before = { ...host };
  Object.assign(host, { reserved: [] }, limits);
  t.after(() => Object.assign(host, before));
}

/** The memories that have not been collected. */
export const heldMemories = () => made.map((held) => held.deref()).filter(Boolean);

export const heldBytes = () =>
  heldMemories().reduce((sum, memory) => sum + memory.buffer.byteLength, 0);

/** Waits until `isDone`, and collects garbage meanwhile unless told not to. */
export async function eventually(isDone, { collects = true } = {}) {
  for (let turn = 0; turn < 500; turn++) {
    await setTimeout(20);
    if (collects) collect();
    if (isDone()) return;
  }
  throw new Error(`Never true: ${isDone}`);
}

/** A tiny model whose plan takes 1 MB for each row of `inputOf`. It gives twice their maximum. */
export const HUNGRY = [
  sequential(
    [null, 1, 1],
    [
      ['Conv2D', { filters: 1, kernel_size: [1, 1], use_bias: false }],
      ['UpSampling2D', { size: [4, MB / 16] }],
      ['GlobalMaxPooling2D', {}],
    ],
  ),
  { weights: [Float32Array.of(2)] },
];

export const inputOf = (rows) => ({
  data: Float32Array.from({ length: rows }, (_, at) => at + 1),
  shape: [1, rows, 1, 1],
});
