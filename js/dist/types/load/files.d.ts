export type SourceFile = {
    name: string;
    size: number;
    read: (offset: number, to: Uint8Array) => void;
    /**
     * A file beside or inside it.
     */
    open?: (path: string) => Promise<SourceFile | undefined>;
};
/**
 * Bytes that the core can read ranges of. A folder's name ends in "/", and its bytes list it.
 * @typedef {object} SourceFile
 * @property {string} name
 * @property {number} size
 * @property {(offset: number, to: Uint8Array) => void} read
 * @property {(path: string) => Promise<SourceFile | undefined>} [open] A file beside or inside it.
 */
/**
 * A file in memory. The pieces of a download are read where they lie, and never joined.
 * @param {string} name
 * @param {Uint8Array[]} pieces
 * @returns {SourceFile}
 */
export declare function fileOfPieces(name: string, pieces: Uint8Array[]): SourceFile;
/**
 * @param {string} name
 * @param {string} text
 */
export declare const fileOfText: (name: string, text: string) => SourceFile;
/**
 * Refuses a file that is too large to take into memory.
 * @param {string} name
 * @param {number} size
 * @param {number} [maxMemory]
 */
export declare function checkSize(name: string, size: number, maxMemory?: number): void;
/**
 * Reads a stream to its end. `onPiece` may throw, which cancels it, and so does `signal`.
 * @param {ReadableStream<Uint8Array>} stream
 * @param {AbortSignal} signal
 * @param {(length: number) => void} onPiece
 */
export declare function readPieces(stream: ReadableStream<Uint8Array>, signal: AbortSignal, onPiece: (length: number) => void): Promise<Uint8Array<ArrayBufferLike>[]>;
