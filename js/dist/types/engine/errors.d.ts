/** The codes of `km_status`, in its order. */
export declare const STATUS_CODES: readonly ['ok', 'bad-file', 'bad-config', 'bad-graph', 'bad-weights', 'bad-input', 'bad-argument', 'unsupported', 'limit', 'out-of-memory', 'host-failed', 'needs-full'];
/** What kerasm throws. `code` is stable; the message names the cause and what to do about it. */
export declare class KerasmError extends Error {
    /** Names the kind of failure, such as `'bad-input'`. */
    code: string;
    /** Node prints this one, which minifying would shorten. @override */
    static name: string;
    /**
     * @param {string} code
     * @param {string} message
     * @param {{cause?: unknown}} [options]
     */
    constructor(code: string, message: string, options?: {
        cause?: unknown;
    });
}
