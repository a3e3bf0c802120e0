export type Engine = import('./engine.js').Engine;
/**
 * Moves the engine, unless the host refuses. Holes are left untouched, so they take no real memory.
 * @param {Engine} engine
 * @param {number} maximum In pages.
 * @returns {boolean} Whether it moved.
 */
export declare function relocate(engine: Engine, maximum: number): boolean;
/**
 * Gives back what a disposed model left, if that is most of an engine that others still use.
 * @param {Engine} engine
 */
export declare function shrink(engine: Engine): void;
