/**
 * The arguments for `postMessage`: the message with a copy in place of each view of part of a
 * buffer, and those copies' buffers, to be moved.
 * @param {unknown} message
 * @returns {[unknown, ArrayBuffer[]]}
 */
export declare function trimmed(message: unknown): [unknown, ArrayBuffer[]];
