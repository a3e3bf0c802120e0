// Splits CSV text into cells, and numbers its lines as an editor does.
import { Readable } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { isBlank } from './columns.js';

/** @typedef {import('./columns.js').Line} Line */
/** @typedef {import('./source.js').Source} Source */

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
 * The rows that hold anything.
 * @param {Source} source
 * @param {{delimiter: string, from_line: number}} dialect
 * @param {import('../flags.js').Flags} flags
 * @returns {AsyncGenerator<Line>}
 */
export async function* linesOf(source, dialect, flags) {
  let line = dialect.from_line;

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

  /** @type {(parsed: any) => any} */
  const toLine = ({ record, raw }) => {
    const number = line;
    const hasQuotes = raw.includes('"');
    const cells = record.map((/** @type {string} */ cell, /** @type {number} */ index) => {
      const text = tidied(cell, index, raw);
      if (hasQuotes) line += countLineEnds(cell);
      return text;
    });
    line++;
    if (cells.every(isBlank)) return null;
    return { cells: dialect.delimiter === ' ' ? cells.filter(Boolean) : cells, number };
  };

  const parser = parse({
    ...parserOptions(flags),
    ...dialect,
    raw: true,
    on_record: toLine,
    max_record_size: 1 << 28,
  });
  const text = Readable.from(source.text(flags.encoding), { highWaterMark: 1 });
  text.on('error', (error) => parser.destroy(error)).pipe(parser);
  try {
    yield* parser;
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    if (error.code === 'CSV_QUOTE_NOT_CLOSED') {
      const before = beforeOpenQuote(String(error.raw));
      throw openQuote(source, line + countLineEnds(before), Number(error.index));
    }
    const isTooLong = error.code === 'CSV_MAX_RECORD_SIZE';
    throw source.error(
      isTooLong ? 'the row is over 256 MiB: is a quote left open?' : `${error.message}.`,
      `line ${line}`,
    );
  } finally {
    text.destroy();
  }
}
