import { KerasmError } from '../../engine/errors.js';

/** @type {WeakMap<Uint8Array, Promise<WebAssembly.Module>>} */
const compiled = new WeakMap();

/**
 * Starts a C library that was built to wasm. Each picture gets an instance of its own, so its
 * memory goes back afterwards and a damaged file cannot spoil the next.
 * @param {Uint8Array<ArrayBuffer>} code
 * @param {WebAssembly.Imports} [imports]
 */
export async function startCodec(code, imports) {
  if (!compiled.has(code)) compiled.set(code, WebAssembly.compile(code));
  const module = await compiled.get(code)?.catch((cause) => {
    throw new KerasmError('wasm', `Cannot compile the decoder: ${cause.message}`, { cause });
  });
  /** @type {any} */
  const { exports } = await WebAssembly.instantiate(
    /** @type {WebAssembly.Module} */ (module),
    imports,
  );
  exports._initialize?.();

  /** @type {(address: number, length: number) => Uint8Array} Valid until the next call. */
  const bytesAt = (address, length) => new Uint8Array(exports.memory.buffer, address >>> 0, length);

  /** @param {number} size */
  function allocate(size) {
    const address = exports.malloc(size) >>> 0;
    if (address) return address;
    throw new KerasmError('out-of-memory', 'The host has no memory for this image.');
  }

  return {
    exports,
    allocate,
    bytesAt,
    /** @param {Uint8Array[]} parts @returns {[address: number, size: number]} */
    copyIn(parts) {
      const size = parts.reduce((sum, { length }) => sum + length, 0);
      const address = allocate(size);
      let end = address;
      for (const part of parts) {
        bytesAt(end, part.length).set(part);
        end += part.length;
      }
      return [address, size];
    },
  };
}
