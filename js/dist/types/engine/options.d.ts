/**
 * Warns of each option that a function does not take.
 * @param {string} caller The function's name.
 * @param {any} options
 * @param {string[]} known
 */
export declare function checkOptions(caller: string, options: any, known: string[]): void;
