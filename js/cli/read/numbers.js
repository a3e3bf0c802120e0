// Numbers as spreadsheets write them, with either decimal mark and with grouped thousands.
import { inputError, quote } from '../terminal.js';
import { toNumber } from './rows.js';

/** @typedef {'point' | 'comma'} Decimal */

const WORDS = new Map([
  ['true', 1],
  ['false', 0],
  ['nan', Number.NaN],
  ['inf', Number.POSITIVE_INFINITY],
  ['infinity', Number.POSITIVE_INFINITY],
  ['-inf', Number.NEGATIVE_INFINITY],
  ['-infinity', Number.NEGATIVE_INFINITY],
]);

/**
 * @param {string} mark
 * @param {string} otherMark
 */
function syntax(mark, otherMark) {
  const groups = `[${otherMark}'’ \u00a0\u202f]`;
  const whole = `(?:\\d+|[1-9]\\d{0,2}(?:${groups}\\d{3})+)`;
  return {
    pattern: new RegExp(`^[-+]?(?:${whole}(?:[${mark}]\\d*)?|[${mark}]\\d+)(?:e[-+]?\\d+)?$`, 'i'),
    groups: new RegExp(groups, 'g'),
  };
}

const SYNTAXES = { point: syntax('.', ','), comma: syntax(',', '.') };

/**
 * With ASCII's digits and signs, and a minus in front where accounts have (5) or 5-.
 * @param {string} cell
 */
const plainly = (cell) =>
  cell
    .trim()
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replaceAll('\u2212', '-')
    .replace(/^\((.+)\)$|^(.+)-$/, '-$1$2');

/**
 * @param {string} cell
 * @param {Decimal} decimal
 */
function read(cell, decimal) {
  const text = plainly(cell);
  const { pattern, groups } = SYNTAXES[decimal];
  if (!pattern.test(text)) return WORDS.get(text.toLowerCase());
  return toNumber(text.replace(groups, '').replace(',', '.'));
}

/** @param {string} cell */
export const isNumber = (cell) => (read(cell, 'point') ?? read(cell, 'comma')) !== undefined;

/**
 * The mark of the first cell that reads only one way.
 * @param {string[]} cells
 * @returns {Decimal | undefined}
 */
export function evidentDecimal(cells) {
  for (const cell of cells) {
    const hasPoint = read(cell, 'point') !== undefined;
    if (hasPoint !== (read(cell, 'comma') !== undefined)) return hasPoint ? 'point' : 'comma';
  }
  return undefined;
}

/**
 * @param {Decimal | undefined} decimal Nothing when the file has not shown it yet.
 * @param {boolean} trustsPoints Whether 1.234 is a fraction, short of other evidence.
 * @returns {(cell: string) => number | bigint}
 */
export function numberReader(decimal, trustsPoints) {
  let mark = decimal;
  return (cell) => {
    if (mark === 'point' && /^-?\d+\.\d+(e[-+]\d+)?$/.test(cell)) return Number(cell);
    if (/^-?\d{1,15}$/.test(cell)) return Number(cell);
    if (mark === 'comma' && /^-?\d+,\d+$/.test(cell)) return Number(cell.replace(',', '.'));
    if (!mark && /[.,]/.test(plainly(cell)) && isNumber(cell)) {
      mark =
        evidentDecimal([cell]) ??
        (trustsPoints && !plainly(cell).includes(',') ? 'point' : undefined);
      if (!mark) {
        throw inputError(
          `${quote(cell)} may be a fraction or thousands: give --decimal point or --decimal comma.`,
        );
      }
    }
    const number = read(cell, mark ?? 'point');
    if (number !== undefined) return number;
    if (isNumber(cell)) throw inputError(`${quote(cell)} lacks the file's decimal ${mark}.`);
    throw inputError(
      `expected a number, but found ${cell.trim() ? quote(cell) : 'an empty cell'}.`,
    );
  };
}
