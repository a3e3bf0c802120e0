// Takes the Python out of a Jupyter notebook, and keeps each line at its number.
import { SHELL_OUTPUT } from './expressions.js';
import { countLineEnds, indentOf, LANDMARK, normalize } from './lines.js';

/** A node's line in a notebook is its cell's number times this, plus its line in the cell. */
const LINES_PER_CELL = 100000;

const TIMER = /([ \t]*(?:[\w.]+ *= *)?)%time +/y;
const COMMAND = /([ \t]*)((?:[\w.(][\w., ()]*= *)?)(?:!|%%?[A-Za-z])(?:\\\n|.)*/y;
const HELP = /([ \t]*)(?:\?.*|[\w.]+\?\??[ \t]*$)/my;

/**
 * If the logical line at an offset is IPython's own, gives its length and the Python in its place.
 * @param {string} text
 * @param {number} offset
 */
function magicAt(text, offset) {
  const match = (/** @type {RegExp} */ pattern) => {
    pattern.lastIndex = offset;
    return pattern.exec(text);
  };
  const timer = match(TIMER);
  if (timer) return { length: timer[0].length, python: timer[1] };
  const [whole, indent, assignment] = match(COMMAND) ?? match(HELP) ?? [];
  if (!whole) return undefined;
  // A block may hold nothing else.
  const statement = assignment ? assignment + SHELL_OUTPUT : indent && 'pass';
  return { length: whole.length, python: indent + statement + '\n'.repeat(countLineEnds(whole)) };
}

/** `%` and `!` are magics only at the start of a logical line. @param {string} text */
function withoutMagics(text) {
  const landmark = new RegExp(LANDMARK);
  let python = '';
  let copied = 0;
  let depth = 0;
  for (let mark = /** @type {string | undefined} */ ('\n'); mark; mark = landmark.exec(text)?.[0]) {
    if ('([{'.includes(mark)) depth++;
    else if (')]}'.includes(mark)) depth = Math.max(depth - 1, 0);
    const magic = mark === '\n' && !depth && magicAt(text, landmark.lastIndex);
    if (!magic) continue;
    python += text.slice(copied, landmark.lastIndex) + magic.python;
    landmark.lastIndex += magic.length;
    copied = landmark.lastIndex;
  }
  return python + text.slice(copied);
}

/** @param {string} source */
export function pythonOfCell(source) {
  const text = normalize(source);
  if (/^\s*%%(?!(time|capture)\b)/.test(text)) return '';
  // IPython takes the first line's indent off every line.
  const lines = text.split('\n');
  const margin = indentOf(lines.find((line) => line.trim()) ?? '');
  const dedent = (/** @type {string} */ line) =>
    line.startsWith(margin) ? line.slice(margin.length) : line;
  return withoutMagics(lines.map(dedent).join('\n'));
}

/**
 * @param {any[]} cells
 * @returns {import('./lines.js').Span[]}
 */
export const codeCells = (cells) =>
  cells.flatMap((cell, at) =>
    cell?.cell_type === 'code'
      ? [{ text: [cell.source].flat().join(''), line: (at + 1) * LINES_PER_CELL + 1 }]
      : [],
  );
