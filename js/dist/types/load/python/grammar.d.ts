/** The deepest tree that the core is handed. */
export declare const MAX_DEPTH = 150;
export declare const SYNTAX_ERROR = "a syntax error";
export declare const TOO_DEEP = "nesting deeper than 150 levels";
export type Syntax = {
    type: string;
    text: string;
    from: number;
    line: number;
    children: Syntax[];
};
/**
 * A node of Lezer's tree, without its comments.
 * @typedef {object} Syntax
 * @property {string} type
 * @property {string} text
 * @property {number} from
 * @property {number} line
 * @property {Syntax[]} children
 */
/** Says why a statement has no tree, and on which line. */
export declare class Unreadable extends Error {
    line: number;
    /** @param {number} line */
    constructor(line: number, reason?: string);
}
/**
 * @param {string} text
 * @param {number} firstLine
 * @returns {Syntax[]} Its statements.
 */
export declare function parse(text: string, firstLine: number): Syntax[];
/**
 * Splits nodes at each separator, and leaves out the empty runs.
 * @param {Syntax[]} nodes
 * @param {string} separator
 */
export declare function split(nodes: Syntax[], separator?: string): Syntax[][];
/**
 * Splits nodes before each of some keywords.
 * @param {Syntax[]} nodes
 * @param {string[]} keywords
 */
export declare function clauses(nodes: Syntax[], keywords: string[]): Syntax[][];
/**
 * @param {Syntax} node
 * @param {string} type
 */
export declare const childOf: (node: Syntax, type: string) => Syntax | undefined;
/** What lies between a node's brackets. @param {Syntax} node */
export declare const inside: (node: Syntax) => Syntax[];
