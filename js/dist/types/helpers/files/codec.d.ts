/**
 * Starts a C library that was built to wasm. Each picture gets an instance of its own, so its
 * memory goes back afterwards and a damaged file cannot spoil the next.
 * @param {Uint8Array<ArrayBuffer>} code
 * @param {WebAssembly.Imports} [imports]
 */
export declare function startCodec(code: Uint8Array<ArrayBuffer>, imports?: WebAssembly.Imports): Promise<{
    exports: any;
    allocate: (size: number) => number;
    bytesAt: (address: number, length: number) => Uint8Array;
    /** @param {Uint8Array[]} parts @returns {[address: number, size: number]} */
    copyIn(parts: Uint8Array[]): [address: number, size: number];
}>;
