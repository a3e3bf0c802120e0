export type Node = [string, number, string | number | null, ...any[]];
/**
 * `[kind, line, text, ...children]`. A child is a node or null; `text` is a string, number or null.
 * @typedef {[string, number, string | number | null, ...any[]]} Node
 */
/**
 * @param {string} kind
 * @param {{line: number}} at
 * @param {string | number | null} text
 * @param {(Node | null)[]} children
 * @returns {Node}
 */
export declare const named: (kind: string, at: {
    line: number;
}, text: string | number | null, children?: (Node | null)[]) => Node;
/**
 * @param {string} kind
 * @param {{line: number}} at
 * @param {(Node | null)[]} children
 */
export declare const node: (kind: string, at: {
    line: number;
}, children?: (Node | null)[]) => Node;
/**
 * @param {{line: number}} at
 * @param {string} what
 */
export declare const unsupported: (at: {
    line: number;
}, what: string) => Node;
/**
 * @param {Node | null} tree
 * @param {number} levels
 * @returns {boolean}
 */
export declare const isDeeperThan: (tree: Node | null, levels: number) => boolean;
/**
 * Python's private names: `__size` inside `class Block` is `_Block__size`.
 * @param {string} name
 * @param {string} owner The innermost class, or ''.
 */
export declare function mangle(name: string, owner: string): string;
