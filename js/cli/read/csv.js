// CSV as spreadsheets save it. The first rows decide how the rest is read.
import { parse as parseWhole } from 'csv-parse/sync';
import { choiceOf } from '../flags.js';
import { plural, quote, usageError } from '../terminal.js';
import { inBlocks } from './batches.js';
import { linesOf, parserOptions } from './cells.js';
import { endOf, isBlank, tableLayout, totalWidth } from './columns.js';
import { evidentDecimal, isNumber, numberReader } from './numbers.js';
import { at, checkedText, checkedValue, fittedShape } from './rows.js';

/** @typedef {import('../flags.js').Flags} Flags */
/** @typedef {import('./rows.js').Input} Input */
/** @typedef {import('./columns.js').Line} Line */
/** @typedef {import('./source.js').Source} Source */

const SAMPLE_LINES = 100;
const SAMPLE_BYTES = 1 << 16;
const TOTALS = /^((grand |sub-?)?total[es]?|sum|summe|gesamt|合計|合计|итого):?$/i;

/**
 * The delimiter that gives the most rows enough cells. The comma comes last of the usual ones,
 * since it may be a decimal mark.
 * @param {string} sample
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 */
function chooseDelimiter(sample, inputs, flags) {
  const values = totalWidth(inputs);
  const width = values && values + Number(flags.id !== undefined);
  const hasText = inputs.some(({ dtype }) => dtype === 'string');
  const fallback = width === 1 && flags.decimal === 'comma' ? ';' : ',';
  const candidates = new Set(['\t', ';', '|', fallback, ...(hasText || width === 1 ? [] : [' '])]);
  const options = { ...parserOptions(flags), skip_records_with_error: true, to: SAMPLE_LINES };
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
  return { delimiter, firstLine: declared ? 2 : 1 };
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
 * A note under a table of texts would pass for a row whose other texts are empty.
 * @param {Line} line
 * @param {Source} source
 */
function checkNotNote({ cells, number }, source) {
  if (cells.length > 1) return;
  throw source.error(
    `it holds only ${quote(cells[0])}, so it may be a note: delete it, or add the delimiters of its empty cells.`,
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
  let ahead = [];
  while (ahead.length < SAMPLE_LINES) {
    const { done, value } = await lines.next();
    if (done) break;
    ahead = ahead.concat(value);
  }
  const sample = ahead.slice(0, SAMPLE_LINES);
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
    const tensors = inputs.map((input, index) => {
      const data = layout.columnsOf(index, line.cells).map((column) => {
        if (column && input.dtype === 'string') checkNotNote(line, source);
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
    const { id } = layout;
    const ids = id && {
      name: id.name,
      data: [at(source, place, () => checkedText(line.cells[id.column] ?? ''))],
    };
    return { count: 1, tensors, ids };
  };
  yield* inBlocks(ahead.slice(layout.start), rowOf);
  for await (const more of lines) yield* inBlocks(more, rowOf);
}
