/**
 * What to throw when making an array or a memory threw: hosts refuse one with a `RangeError`,
 * which is also how a call stack overflows.
 * @param {unknown} cause
 * @param {string} what Such as `'another model'`.
 */
export declare const hostRefusal: (cause: unknown, what: string) => unknown;
