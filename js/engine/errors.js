/** The codes of `km_status`, in its order. */
export const STATUS_CODES = /** @type {const} */ ([
  'ok',
  'bad-file',
  'bad-config',
  'bad-graph',
  'bad-weights',
  'bad-input',
  'bad-argument',
  'unsupported',
  'limit',
  'out-of-memory',
  'host-failed',
  'needs-full',
]);

/** What kerasm throws. `code` is stable; the message names the cause and what to do about it. */
export class KerasmError extends Error {
  /** Node prints this one, which minifying would shorten. @override */
  static name = 'KerasmError';

  /**
   * @param {string} code
   * @param {string} message
   * @param {{cause?: unknown}} [options]
   */
  constructor(code, message, options) {
    super(message, options);
    this.name = 'KerasmError';
    /** Names the kind of failure, such as `'bad-input'`. */
    this.code = code;
  }
}
