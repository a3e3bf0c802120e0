import { KerasmError } from '../engine/errors.js';
export declare const DATA_FORMATS: string[];
/** @param {string} message */
export declare const badArgument: (message: string) => KerasmError;
/** @param {unknown} size */
export declare const isSize: (size: unknown) => boolean;
/**
 * @param {string} name
 * @param {unknown} value
 * @param {unknown[]} choices
 */
export declare function checkChoice(name: string, value: unknown, choices: unknown[]): void;
/** @param {Record<string, unknown>} sizes By name. Any may be left out. */
export declare function checkSizes(sizes: Record<string, unknown>): void;
/**
 * Fills in the defaults, and refuses an option that has none.
 * @template {object} Defaults
 * @param {object | undefined} options
 * @param {Defaults} defaults
 * @returns {Defaults}
 */
export declare function withDefaults<Defaults extends object>(options: object | undefined, defaults: Defaults): Defaults;
/**
 * @param {number} bytes
 * @param {string} [what]
 */
export declare function checkBytes(bytes: number, what?: string): void;
