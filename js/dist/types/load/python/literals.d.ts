export type Syntax = import('./grammar.js').Syntax;
export type Node = import('./nodes.js').Node;
export type ReadValue = (nodes: Syntax[]) => Node;
/** @typedef {import('./grammar.js').Syntax} Syntax */
/** @typedef {import('./nodes.js').Node} Node */
/** @typedef {(nodes: Syntax[]) => Node} ReadValue Reads what stands in an f-string's braces. */
/** @param {Syntax} syntax */
export declare function number(syntax: Syntax): import("./nodes.js").Node;
/**
 * One literal, or several side by side.
 * @param {Syntax[]} literals
 * @param {ReadValue} readValue
 */
export declare function string(literals: Syntax[], readValue: ReadValue): import("./nodes.js").Node;
