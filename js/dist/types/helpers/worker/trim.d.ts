/**
 * The arguments for `postMessage`: the message with a copy in place of each view of part of a
 * buffer, and what is to be moved: those copies' buffers, and any frames.
 * @param {unknown} message
 * @returns {[unknown, Transferable[]]}
 */
export declare function trimmed(message: unknown): [unknown, Transferable[]];
