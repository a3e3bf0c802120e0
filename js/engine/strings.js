import { STRING_HEADER_BYTES } from './layout.js';

/** @typedef {import('./engine.js').Engine} Engine */

/**
 * Writes each string as a `km_string`, in one block that is added to `blocks` for the caller to free.
 * @param {Engine} engine
 * @param {string[]} strings
 * @param {number[]} blocks
 * @returns {number[]} Their addresses.
 */
export function copyStrings(engine, strings, blocks) {
  const encoded = strings.map((text) => engine.encode(text));
  // A length, the bytes and a NUL, up to the next multiple of 4.
  const room = (/** @type {Uint8Array} */ bytes) => (STRING_HEADER_BYTES + bytes.length + 4) & ~3;
  const total = encoded.reduce((sum, bytes) => sum + room(bytes), 0);
  let next = engine.call('km_host_allocate', Math.min(total, 2 ** 31)) >>> 0;
  blocks.push(next);
  const memory = engine.bytes().fill(0, next, next + total);
  const words = new DataView(memory.buffer);
  return encoded.map((bytes) => {
    const address = next;
    words.setUint32(address, bytes.length, true);
    memory.set(bytes, address + STRING_HEADER_BYTES);
    next += room(bytes);
    return address;
  });
}

/**
 * @param {Engine} engine
 * @param {Uint32Array} addresses Of `km_string`s.
 */
export function readStrings(engine, addresses) {
  const words = new DataView(engine.bytes().buffer);
  return Array.from(addresses, (at) =>
    engine.text(at + STRING_HEADER_BYTES, words.getUint32(at, true)),
  );
}
