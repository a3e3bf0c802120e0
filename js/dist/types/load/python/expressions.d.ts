export type Syntax = import('./grammar.js').Syntax;
export type Node = import('./nodes.js').Node;
/** @typedef {import('./grammar.js').Syntax} Syntax */
/** @typedef {import('./nodes.js').Node} Node */
/** Stands for what a notebook's shell line gives. Lezer takes it as a name; Python would not. */
export declare const SHELL_OUTPUT = "\uE000";
/**
 * @param {Syntax[]} nodes
 * @param {string} owner
 */
export declare const items: (nodes: Syntax[], owner: string) => import("./nodes.js").Node[];
/**
 * One expression, or the tuple that commas make.
 * @param {Syntax[]} nodes
 * @param {string} owner
 */
export declare const expressions: (nodes: Syntax[], owner: string) => import("./nodes.js").Node;
/**
 * @param {Syntax} list
 * @param {string} owner
 */
export declare const callArguments: (list: Syntax, owner: string) => import("./nodes.js").Node[];
/**
 * @param {Syntax} list
 * @param {string} owner
 */
export declare function parameters(list: Syntax, owner: string): import("./nodes.js").Node;
/**
 * @param {Syntax} syntax
 * @param {string} owner
 * @returns {Node}
 */
export declare function expression(syntax: Syntax, owner: string): Node;
