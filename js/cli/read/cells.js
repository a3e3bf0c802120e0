// Splits CSV text into cells, and numbers its lines as an editor does.
import { CsvError, parse } from 'csv-parse/sync';
import { isBlank } from './columns.js';

/** @typedef {import('./columns.js').Line} Line */
/** @typedef {import('./source.js').Source} Source */

const LONGEST_ROW = 1 << 28;
/** An unfinished row past this length is tried again only once its text has doubled. */
const LONG_ROW = 1 << 16;

/** @param {import('../flags.js').Flags} flags */
export const parserOptions = (flags) => ({
  record_delimiter: ['\r\n', '\n', '\r'],
  relax_column_count: true,
  relax_quotes: true,
  // `rtrim` would refuse a cell such as `"Alien" is good`, so `linesOf` trims that end itself.
  ltrim: !flags['keep-spaces'],
});

/** @param {string} text */
const inQuotes = (text) => `"${text.replaceAll('"', '""')}"`;

/** @param {string} text */
const countLineEnds = (text) => text.match(/\r\n?|\n/g)?.length ?? 0;

/**
 * @param {Source} source
 * @param {number} line
 * @param {number} index Of the cell.
 */
const openQuote = (source, line, index) =>
  source.error(
    'the quote that opens this cell is not closed. Inside quotes, write a quote as "".',
    `line ${line}, column ${index + 1}`,
  );

/**
 * What comes before a quote that is never closed. After it, quotes come only in pairs.
 * @param {string} raw
 */
function beforeOpenQuote(raw) {
  let end = 0;
  for (const run of raw.matchAll(/"+/g)) if (run[0].length % 2) end = run.index;
  return raw.slice(0, end);
}

/**
 * The rows that hold anything, in a list for each piece of the file.
 * @param {Source} source
 * @param {{delimiter: string, firstLine: number}} dialect
 * @param {import('../flags.js').Flags} flags
 * @returns {AsyncGenerator<Line[]>}
 */
export async function* linesOf(source, { delimiter, firstLine }, flags) {
  /** @type {Line[]} */
  const lines = [];
  let line = 1;

  /**
   * A cell without its padding. The parser leaves the quotes in one that goes on past the second.
   * @param {string} cell
   * @param {number} index
   * @param {string} raw The row as the file has it.
   */
  function tidied(cell, index, raw) {
    if (!/^"|\s$/.test(cell) || raw.includes(inQuotes(cell))) return cell;
    const padded = /^"(.*)"\s+$/s.exec(cell)?.[1];
    if (padded !== undefined && raw.includes(inQuotes(padded))) return padded;
    // The quote that opens a later row's cell has passed for the end of this one.
    if (countLineEnds(cell)) throw openQuote(source, line, index);
    return flags['keep-spaces'] ? cell : cell.trimEnd();
  }

  /**
   * @param {string[]} cells
   * @param {number} number
   */
  function add(cells, number) {
    if (number < firstLine || cells.every(isBlank)) return;
    lines.push({ cells: delimiter === ' ' ? cells.filter(Boolean) : cells, number });
  }

  /** Without quotes there is nothing to parse, and splitting is many times faster. @param {string} text */
  function addPlain(text) {
    const rows = text.split(/\r\n?|\n/);
    if (!rows.at(-1)) rows.pop();
    for (const row of rows) {
      const cells = row.split(delimiter);
      add(flags['keep-spaces'] ? cells : cells.map((cell) => cell.trim()), line++);
    }
  }

  /**
   * @param {string} text
   * @param {boolean} isLast
   * @returns {string} The last row, if the text ends inside its quotes.
   */
  function addQuoted(text, isLast) {
    const bytes = Buffer.from(text);
    let used = 0;
    /** @type {(parsed: any, info: {bytes: number}) => null} */
    const on_record = ({ record, raw }, info) => {
      const number = line;
      const cells = record.map((/** @type {string} */ cell, /** @type {number} */ index) => {
        const text = tidied(cell, index, raw);
        line += countLineEnds(cell);
        return text;
      });
      line++;
      add(cells, number);
      used = info.bytes;
      return null;
    };
    try {
      parse(bytes, { ...parserOptions(flags), delimiter, raw: true, on_record });
      return '';
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      if (error.code !== 'CSV_QUOTE_NOT_CLOSED')
        throw source.error(`${error.message}.`, `line ${line}`);
      if (!isLast) return bytes.toString('utf8', used);
      const before = beforeOpenQuote(String(error.raw));
      throw openQuote(source, line + countLineEnds(before), Number(error.index));
    }
  }

  /** Adds the whole rows in `text`, and gives the rest. @type {(text: string, isLast: boolean) => string} */
  function addRows(text, isLast) {
    // A line feed may still follow a closing return.
    const lastEnd = Math.max(text.lastIndexOf('\n'), text.slice(0, -1).lastIndexOf('\r'));
    const whole = isLast ? text : text.slice(0, lastEnd + 1);
    const rest = text.slice(whole.length);
    if (whole.includes('"')) return addQuoted(whole, isLast) + rest;
    addPlain(whole);
    return rest;
  }

  let rest = '';
  let wanted = 0;
  for await (const piece of source.text(flags.encoding)) {
    rest += piece;
    if (rest.length < wanted) continue;
    rest = addRows(rest, false);
    yield lines.splice(0);
    if (rest.length > LONGEST_ROW) {
      throw source.error('the row is over 256 MiB: is a quote left open?', `line ${line}`);
    }
    wanted = rest.length > LONG_ROW ? Math.min(2 * rest.length, LONGEST_ROW + 1) : 0;
  }
  addRows(rest, true);
  yield lines;
}
