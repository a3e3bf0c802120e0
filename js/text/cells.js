// Splits typed or pasted text into lines and cells.
import { parse } from 'csv-parse/sync';

/** @param {string} text */
export const linesOf = (text) => text.split(/\r\n?|\n/);

/**
 * The cells of each line. The comma is tried last, since it may be a decimal mark.
 * @param {string[]} lines
 * @returns {string[][]}
 */
export function cellsOf(lines) {
  const isCommon = (/** @type {string} */ mark) =>
    2 * lines.filter((line) => line.includes(mark)).length >= lines.length;
  const delimiter = ['\t', ';', '|'].find(isCommon) ?? ',';
  const options = {
    delimiter,
    relax_quotes: true,
    ltrim: delimiter !== '\t',
    skip_records_with_error: true,
  };
  return lines.map((line) => {
    // A quote that is never closed is part of the text.
    const cells = (line.includes('"') && parse(line, options)[0]) || line.split(delimiter);
    return cells.map((cell) => cell.trim());
  });
}
