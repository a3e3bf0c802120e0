/**
 * @param {Uint8Array} bytes
 * @returns {import('../audio.js').Sound}
 */
export declare function decodeWav(bytes: Uint8Array): import('../audio.js').Sound;
