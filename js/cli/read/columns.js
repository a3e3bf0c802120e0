// Finds where a table's data starts, and which of its columns feed each of a model's inputs.
import { inputError, plural, quote, usageError } from '../terminal.js';
import { isNumber } from './numbers.js';
import { widthOf } from './rows.js';

/** @typedef {import('../flags.js').Flags} Flags */
/** @typedef {import('./rows.js').Input} Input */
/** @typedef {{cells: string[], number: number}} Line */

/**
 * @typedef {object} Layout
 * @property {number} start How many of the lines are titles and header.
 * @property {number} end No line has anything from this column on.
 * @property {(input: number, cells: string[]) => number[]} columnsOf
 * @property {{column: number, name: string}} [id] The column that --id names.
 */

/** @param {string | undefined} cell */
export const isBlank = (cell) => !cell?.trim();

/** How spreadsheets and data frames write a missing value. */
const MISSING = /^(#.*[!?]|#?n\/?a|null|none|[-–—?.]+)$/i;

/** Text that may be a name: neither a number, however formatted, nor a missing one. @param {string} cell */
const isLabel = (cell) => /\p{L}/u.test(cell) && !isNumber(cell) && !MISSING.test(cell.trim());

/** @param {string[]} cells */
const filled = (cells) => cells.filter((cell) => !isBlank(cell));

/** @param {string[]} cells */
export const endOf = (cells) => cells.findLastIndex((cell) => !isBlank(cell)) + 1;

/** @param {string} name */
const plain = (name) => name.trim().normalize().toLowerCase();

/**
 * @param {number} start
 * @param {number} end
 */
const range = (start, end) =>
  Array.from({ length: Math.max(end - start, 0) }, (_, at) => start + at);

/** The values in one row of all inputs, or nothing when that may vary. @param {readonly Input[]} inputs */
export function totalWidth(inputs) {
  const total = inputs.reduce((sum, input) => sum + (widthOf(input) ?? Number.NaN), 0);
  return Number.isNaN(total) ? undefined : total;
}

/**
 * @param {string} name
 * @param {string[]} header
 */
function columnNamed(name, header) {
  const exact = range(0, header.length).filter((column) => header[column] === name);
  const found = exact.length
    ? exact
    : range(0, header.length).filter((column) => plain(header[column]) === plain(name));
  if (found.length > 1) throw inputError(`${found.length} columns are named ${quote(name)}.`);
  return found[0];
}

/**
 * The column with the input's name or, for a wider input, those named as x_1, x_2 or x[0], x[1].
 * @param {Input} input
 * @param {string[]} header
 */
function columnsNamedFor(input, header) {
  const name = plain(input.name);
  const single = widthOf(input) === 1 ? columnNamed(input.name, header) : undefined;
  if (single !== undefined) return [single];
  const columns = range(0, header.length).filter((column) => {
    const cell = plain(header[column]);
    return cell.startsWith(name) && /^[_. []?\d+\]?$/.test(cell.slice(name.length));
  });
  const numberOf = (/** @type {number} */ column) => Number(/(\d+)\D*$/.exec(header[column])?.[1]);
  return columns.length === widthOf(input)
    ? columns.sort((a, b) => numberOf(a) - numberOf(b))
    : undefined;
}

/** @param {Flags} flags */
const listedItems = (flags) => /** @type {string[]} */ (flags.columns?.split(',') ?? []);
const NUMBERS = /^([1-9]\d*)(?:-([1-9]\d*))?$/;

/** The columns that --columns and --id ask for by name. @param {Flags} flags */
const listedNames = (flags) =>
  listedItems(flags)
    .concat(flags.id ?? [])
    .filter((item) => !NUMBERS.test(item));

/**
 * @param {string[]} items
 * @param {string[]} header
 * @param {number} end
 */
function listedColumns(items, header, end) {
  return items.flatMap((item) => {
    const [, first, last = first] = NUMBERS.exec(item) ?? [];
    const columns = first
      ? range(Number(first) - 1, Math.min(Number(last), end + 1))
      : [columnNamed(item, header)];
    if (columns.length && columns.every((column) => column < end)) return columns;
    const known = header.length
      ? `: its header has ${header.slice(0, 12).map(quote).join(', ')}`
      : '';
    throw inputError(`there is no column ${quote(item)} among its ${end}${known}.`);
  });
}

/**
 * The line that names every column that was asked for, or every input; -1 for none.
 * @param {Line[]} lines
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 */
function namingLine(lines, inputs, flags) {
  const names = listedNames(flags);
  return lines
    .slice(0, 20)
    .findIndex(({ cells }) =>
      names.length
        ? names.every((name) => cells.some((cell) => plain(cell) === plain(name)))
        : inputs.every((input) => columnsNamedFor(input, cells)),
    );
}

/**
 * A title starts with words, and is narrower than the table under it.
 * @param {Line[]} lines
 * @param {readonly Input[]} inputs
 */
function countTitles(lines, inputs) {
  const widest = Math.max(...lines.map(({ cells }) => filled(cells).length));
  const hasText = inputs.some(({ dtype }) => dtype === 'string');
  const count = lines.findIndex(({ cells }, index) => {
    const [first, ...others] = filled(cells);
    const below = filled(lines[index + 1]?.cells ?? []);
    // Where data may be text, only a header under it shows that a line is no part of the data.
    if (hasText) return others.length > 0 || widest === 1 || !below.every(isLabel);
    const isAboveLabels = below.length > 0 && below.every(isLabel);
    return !isLabel(first) || !(isAboveLabels || 2 * (others.length + 1) <= widest);
  });
  return count < 0 ? lines.length - 1 : count;
}

/**
 * Whether the first of `lines` is a header: where it has names, the next has numbers.
 * @param {Line[]} lines
 */
function showsHeader([first, ...rest], /** @type {readonly Input[]} */ inputs) {
  const names = filled(first.cells);
  const counts = names.length > 1 && names.every((cell, index) => cell.trim() === String(index));
  // pandas numbers its columns, and leaves the index's name empty.
  if (counts && isBlank(first.cells[0]) && !isBlank(rest[0]?.cells[0])) return true;
  const hasText = inputs.some(({ dtype }) => dtype === 'string');
  if (!(counts && rest.length) && !hasText) return names.every(isLabel);
  if (!counts && names.some(isNumber)) return false;
  const below = rest[0]?.cells ?? [];
  if (!counts && first.cells.some((cell, at) => isLabel(cell) && isNumber(below[at] ?? '')))
    return true;
  throw inputError(
    `line ${first.number}, which starts with ${quote(names[0])}, may be a header or data: ` +
      'give --header or --no-header.',
  );
}

/**
 * @param {Line[]} lines
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 */
function findHeader(lines, inputs, flags) {
  if (flags.header && flags['no-header'])
    throw usageError('Give --header or --no-header, not both.');
  const naming = flags['no-header'] ? -1 : namingLine(lines, inputs, flags);
  const titles =
    naming < 0 && !flags['no-header'] ? countTitles(lines, inputs) : Math.max(naming, 0);
  const byName = listedNames(flags).length > 0;
  const isGiven = naming >= 0 || flags.header || byName;
  const hasHeader = !flags['no-header'] && (isGiven || showsHeader(lines.slice(titles), inputs));
  return { header: hasHeader ? lines[titles].cells : [], start: titles + Number(hasHeader) };
}

/**
 * Shares `columns` among the inputs, in order.
 * @param {number[]} columns
 * @param {readonly Input[]} inputs
 */
function inOrder(columns, inputs) {
  const width = totalWidth(inputs);
  if (inputs.length === 1 && width === undefined) return [columns];
  if (width === undefined) throw usageError('The inputs vary in size: give a file for each.');
  if (columns.length === width) return inputs.map((input) => columns.splice(0, widthOf(input)));
  const hint = width === 1 && columns.length === 2 ? ', or give --decimal comma' : '';
  throw inputError(
    `it has ${plural(columns.length, 'column')}, but the model takes ${plural(width, 'value')} a row.` +
      (columns.length > width ? ` Choose among them with --columns${hint}.` : ''),
  );
}

/**
 * @param {Line[]} lines The first ones.
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 * @returns {Layout}
 */
export function tableLayout(lines, inputs, flags) {
  const { header, start } = findHeader(lines, inputs, flags);
  const data = lines.slice(start).map(({ cells }) => cells);
  // Empty margins go, and so does an index: the columns before the first name.
  const leading = header.length ? [header] : data;
  const margin = Math.min(...leading.map((cells) => cells.findIndex((cell) => !isBlank(cell))));
  const ends = (header.length ? [header] : data).map(endOf).sort((a, b) => a - b);
  const width = (totalWidth(inputs) ?? 0) + Number(flags.id !== undefined);
  const end = Math.max(
    ends[ends.length >> 1],
    Math.min(margin + width, (header.length ? header : data[0]).length),
  );
  const [column] = flags.id === undefined ? [] : listedColumns([flags.id], header, end);
  const id = column === undefined ? undefined : { column, name: header[column] || 'id' };
  const valuesUpTo = (/** @type {number} */ last) =>
    range(margin, last).filter((at) => at !== column);

  if (flags.columns !== undefined) {
    const listed = inOrder(listedColumns(listedItems(flags), header, end), inputs);
    return { start, end, id, columnsOf: (input) => listed[input] };
  }
  if (inputs.length === 1 && totalWidth(inputs) === undefined) {
    return {
      start,
      end: Number.POSITIVE_INFINITY,
      id,
      columnsOf: (_, cells) => valuesUpTo(endOf(cells)),
    };
  }
  const named = inputs.map((input) => columnsNamedFor(input, header));
  const missing = inputs.find((_, index) => !named[index]);
  if (missing && header.length && inputs.length > 1) {
    throw inputError(
      `no column is named for the input ${quote(missing.name)} in line ${lines[start - 1].number}, which is taken as the header. ` +
        'Rename one, or list the columns with --columns.',
    );
  }
  const chosen = missing ? inOrder(valuesUpTo(end), inputs) : named;
  return { start, end, id, columnsOf: (input) => /** @type {number[]} */ (chosen[input]) };
}
