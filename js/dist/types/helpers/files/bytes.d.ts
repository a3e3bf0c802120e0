import { KerasmError } from '../../engine/errors.js';
export type FileSource = string | URL | Response | Blob | ArrayBufferLike | ArrayBufferView;
/**
 * A URL, a `Response`, a `Blob` or `File`, bytes, or in Node a path.
 * @typedef {string | URL | Response | Blob | ArrayBufferLike | ArrayBufferView} FileSource
 */
/** @param {any} source */
export declare const isFileSource: (source: any) => boolean;
/** @param {FileSource} source */
export declare function readBytes(source: FileSource): Promise<Uint8Array<ArrayBuffer>>;
/** @param {Uint8Array} bytes */
export declare const viewOf: (bytes: Uint8Array) => DataView<ArrayBufferLike>;
/**
 * @param {Uint8Array} bytes
 * @param {number} start
 * @param {number} [length]
 */
export declare const tagAt: (bytes: Uint8Array, start: number, length?: number) => string;
/** How many of a file's first bytes `kindOf` needs. */
export declare const SIGNATURE_BYTES = 12;
/** @param {Uint8Array} bytes */
export declare function kindOf(bytes: Uint8Array): "JPEG" | "PNG" | "WAV" | undefined;
/** @param {string} kind */
export declare const damaged: (kind: string) => KerasmError;
