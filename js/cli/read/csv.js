// CSV as spreadsheets save it. The first rows decide how the rest is read.
import { Readable } from 'node:stream';
import { CsvError, parse } from 'csv-parse';
import { parse as parseWhole } from 'csv-parse/sync';
import { choiceOf } from '../flags.js';
import { plural, quote, usageError } from '../terminal.js';
import { endOf, isBlank, tableLayout, totalWidth } from './columns.js';
import { evidentDecimal, isNumber, numberReader } from './numbers.js';
import { at, checkedValue, fittedShape } from './rows.js';

/** @typedef {import('../flags.js').Flags} Flags */
/** @typedef {import('./rows.js').Input} Input */
/** @typedef {import('./columns.js').Line} Line */
/** @typedef {import('./source.js').Source} Source */

const SAMPLE_LINES = 100;
const SAMPLE_BYTES = 1 << 16;
const TOTALS = /^((grand |sub-?)?total[es]?|sum|summe|gesamt|合計|合计|итого):?$/i;
const DIALECT = { record_delimiter: ['\r\n', '\n', '\r'], relax_column_count: true };

/**
 * The delimiter that gives the most rows enough cells. The comma comes last of the usual ones,
 * since it may be a decimal mark.
 * @param {string} sample
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 */
function chooseDelimiter(sample, inputs, flags) {
  const width = totalWidth(inputs);
  const hasText = inputs.some(({ dtype }) => dtype === 'string');
  const fallback = width === 1 && flags.decimal === 'comma' ? ';' : ',';
  const candidates = new Set(['\t', ';', '|', fallback, ...(hasText || width === 1 ? [] : [' '])]);
  const options = {
    ...DIALECT,
    relax_quotes: true,
    skip_records_with_error: true,
    to: SAMPLE_LINES,
  };
  const tables = [...candidates].map((delimiter) => {
    const rows = parseWhole(sample, { ...options, delimiter }).filter((cells) => cells.length > 1);
    const full = rows.filter((cells) => cells.length >= (width ?? 2)).length;
    return { delimiter, full, split: rows.length };
  });
  const [best] = tables.sort((a, b) => b.full - a.full || b.split - a.split);
  return best.split ? best.delimiter : fallback;
}

/**
 * @param {Source} source
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 */
async function dialectOf(source, inputs, flags) {
  const sample = await source.peekText(SAMPLE_BYTES, flags.encoding);
  const declared = /^"?sep=(.)"?[\r\n]/i.exec(sample)?.[1];
  const given = ['tab', '\\t'].includes(flags.delimiter) ? '\t' : flags.delimiter;
  if (given !== undefined && !/^[^"\r\n]$/u.test(given)) {
    throw usageError(`--delimiter takes one character or "tab", not ${quote(given)}.`);
  }
  const delimiter = given ?? declared ?? chooseDelimiter(sample, inputs, flags);
  return { delimiter, from_line: declared ? 2 : 1 };
}

/**
 * The rows that hold anything.
 * @param {Source} source
 * @param {{delimiter: string}} dialect
 * @param {Flags} flags
 * @returns {AsyncGenerator<Line>}
 */
async function* linesOf(source, dialect, flags) {
  const options = {
    ...DIALECT,
    ...dialect,
    info: true,
    relax_quotes: true,
    max_record_size: 1 << 28,
  };
  const parser = parse(options);
  const text = Readable.from(source.text(flags.encoding), { highWaterMark: 1 });
  text.on('error', (error) => parser.destroy(error)).pipe(parser);
  try {
    for await (const { record, info } of parser) {
      const cells = dialect.delimiter === ' ' ? record.filter(Boolean) : record;
      if (!cells.every(isBlank)) yield { cells, number: info.lines };
    }
  } catch (error) {
    throw error instanceof CsvError ? source.error(`${error.message}.`) : error;
  } finally {
    text.destroy();
  }
}

/**
 * @param {Line} line
 * @param {number} end
 * @param {Source} source
 */
function checkLength({ cells, number }, end, source) {
  const length = endOf(cells);
  if (length <= end) return;
  throw source.error(
    `it has ${plural(length, 'cell')}, but the table has ${plural(end, 'column')}. ` +
      'Quote any cell that holds the delimiter, or give --delimiter.',
    `line ${number}`,
  );
}

/**
 * A spreadsheet's totals would pass for one more row of data.
 * @param {Line} line
 * @param {Source} source
 */
function checkNotTotals({ cells, number }, source) {
  const label = cells.find((cell) => !isBlank(cell))?.trim() ?? '';
  if (!TOTALS.test(label) || !cells.some(isNumber)) return;
  throw source.error(
    `it starts with ${quote(label)}, so it may hold totals: delete it, or give --keep-totals.`,
    `line ${number}`,
  );
}

/** @type {import('./inputs.js').Reader} */
export async function* csvRows(source, inputs, flags) {
  const given = /** @type {'point' | 'comma'} */ (choiceOf(flags, 'decimal', ['point', 'comma']));
  const dialect = await dialectOf(source, inputs, flags);
  const lines = linesOf(source, dialect, flags);
  /** @type {Line[]} */
  const sample = [];
  while (sample.length < SAMPLE_LINES) {
    const { done, value } = await lines.next();
    if (done) break;
    sample.push(value);
  }
  if (!sample.length) return;

  const layout = at(source, '', () => tableLayout(sample, inputs, flags));
  const first = sample.slice(layout.start);
  const numeric = inputs.flatMap(({ dtype }, index) =>
    dtype === 'string'
      ? []
      : first.flatMap(({ cells }) =>
          layout.columnsOf(index, cells).map((column) => cells[column] ?? ''),
        ),
  );
  const toValue = numberReader(given ?? evidentDecimal(numeric), dialect.delimiter !== ';');

  const rowOf = (/** @type {Line} */ line) => {
    const place = `line ${line.number}`;
    checkLength(line, layout.end, source);
    if (!flags['keep-totals']) checkNotTotals(line, source);
    return inputs.map((input, index) => {
      const data = layout.columnsOf(index, line.cells).map((column) => {
        const cell = line.cells[column] ?? '';
        try {
          return checkedValue(input.dtype === 'string' ? cell : toValue(cell), input);
        } catch (error) {
          throw source.error(
            /** @type {Error} */ (error).message,
            `${place}, column ${column + 1}`,
          );
        }
      });
      return { data, shape: at(source, place, () => fittedShape([data.length], input)) };
    });
  };
  for (const line of first) yield rowOf(line);
  for await (const line of lines) yield rowOf(line);
}
