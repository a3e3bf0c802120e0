// The tree that the core reads.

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
export const named = (kind, at, text, children = []) => [kind, at.line, text, ...children];

/**
 * @param {string} kind
 * @param {{line: number}} at
 * @param {(Node | null)[]} children
 */
export const node = (kind, at, children = []) => named(kind, at, null, children);

/**
 * @param {{line: number}} at
 * @param {string} what
 */
export const unsupported = (at, what) => named('unsupported', at, what);

/**
 * @param {Node | null} tree
 * @param {number} levels
 * @returns {boolean}
 */
export const isDeeperThan = (tree, levels) =>
  tree !== null &&
  (levels === 0 || tree.some((child, at) => at > 2 && isDeeperThan(child, levels - 1)));

/**
 * Python's private names: `__size` inside `class Block` is `_Block__size`.
 * @param {string} name
 * @param {string} owner The innermost class, or ''.
 */
export function mangle(name, owner) {
  if (!name.startsWith('__') || name.endsWith('__') || name.includes('.')) return name;
  const prefix = owner.replace(/^_+/, '');
  return prefix ? `_${prefix}${name}` : name;
}
