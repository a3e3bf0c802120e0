import { KerasmError } from './errors.js';

/**
 * What to throw when making an array or a memory threw: hosts refuse one with a `RangeError`,
 * which is also how a call stack overflows.
 * @param {unknown} cause
 * @param {string} what Such as `'another model'`.
 */
export const hostRefusal = (cause, what) =>
  cause instanceof RangeError && !cause.message.includes('stack')
    ? new KerasmError('out-of-memory', `The host has no memory for ${what}.`, { cause })
    : cause;
