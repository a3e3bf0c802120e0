export type Span = import('./lines.js').Span;
export type Node = import('./nodes.js').Node;
export type Tally = {
    statements: number;
};
/**
 * @param {Span} source
 * @param {Tally} tally
 * @param {string} owner
 * @returns {Node[]}
 */
export declare function readStatements(source: Span, tally: Tally, owner?: string): Node[];
/**
 * Throws `Unreadable` for anything but one expression.
 * @param {string} text
 */
export declare function readExpression(text: string): import("./nodes.js").Node;
