export type Syntax = import('./grammar.js').Syntax;
export type Node = import('./nodes.js').Node;
/**
 * @param {Syntax[]} nodes
 * @param {string} owner
 * @returns {Node[]}
 */
export declare const statements: (nodes: Syntax[], owner: string) => Node[];
