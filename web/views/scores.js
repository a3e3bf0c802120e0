// One row of numbers, read as class scores where it is that.
import { topK } from 'kerasm/top-k';
import { bar, box, element, hint } from '../dom.js';
import { formatCount, formatPercent, formatValue } from '../format.js';
import { namesFit } from '../labels.js';
import { heat, paint, scaleOf, tile } from './canvas.js';
import { looksLikeSoftmax, rangeOf } from './values.js';

/** @typedef {import('./tensor.js').Reading} Reading */
/** @typedef {import('./tensor.js').View} View */

const MOST_BARS = 16;
const TOP_BARS = 10;

/** @param {{name: string, share: number, text: string, isBest: boolean}[]} rows */
const bars = (rows) =>
  element(
    'ol',
    { className: 'bars' },
    ...rows.map(({ name, share, text, isBest }) =>
      element(
        'li',
        { className: isBest ? 'best' : '' },
        element('span', { title: name }, name),
        bar(share),
        element('span', {}, text),
      ),
    ),
  );

/** A lone sigmoid is the probability of the second of two classes. @param {number} chance @param {string[]} names @returns {View} */
function loneProbability(chance, names) {
  const [name, text] = [names.at(-1) ?? 'Probability', formatPercent(chance)];
  const parts = [bars([{ name, share: chance, text, isBest: true }])];
  if (names.length < 2) return { parts, answer: `${name}: ${text}` };
  const other = `${names[0]}: ${formatPercent(1 - chance)}`;
  return {
    parts: [...parts, hint(`This is the probability of ${name}, as against ${names[0]}.`)],
    answer: chance < 0.5 ? other : `${name}: ${text}`,
  };
}

/** @param {Float64Array} values @param {Reading} reading @returns {View} */
export function scoresView(values, reading) {
  const { isProbability, names: given, isOutput } = reading;
  const { length } = values;
  const names = namesFit(given, length) ? given : [];
  if (length === 1 && isProbability) return loneProbability(values[0], names);
  if (length === 1) {
    const answer = formatValue(values[0]);
    return {
      parts: [box('words', names.length === 1 ? `${names[0]}: ${answer}` : answer)],
      answer,
    };
  }

  const [low, high] = rangeOf(values);
  const areChances = isProbability || looksLikeSoftmax(values);
  const areClasses = areChances || names.length > 0;
  const best = topK(values, TOP_BARS)[0].map(({ index }) => index);
  const indices = areClasses || length > MOST_BARS ? best : [...values.keys()];
  const nameOf = (/** @type {number} */ index) => names[index] || String(index);
  const format = areChances ? formatPercent : formatValue;
  const scale = low >= 0 && high <= 1 ? 1 : Math.max(-low, high);
  /** @type {HTMLElement[]} */
  const parts = [
    bars(
      indices.map((index) => ({
        name: nameOf(index),
        share: values[index] / scale,
        text: format(values[index]),
        isBest: index === best[0],
      })),
    ),
  ];
  if (indices.length < length)
    parts.push(hint(`These are the ${TOP_BARS} largest of ${formatCount(length)}.`));
  if (length > MOST_BARS && !(areClasses && isOutput)) {
    // A square is often a flattened picture.
    const side = Math.sqrt(length);
    const columns = Number.isInteger(side)
      ? side
      : Math.min(length, Math.max(32, Math.ceil(side * 2)));
    const { share } = scaleOf(values, reading);
    const map = paint([Math.ceil(length / columns), columns, length], (at, band) =>
      heat(share(values[at]), band),
    );
    parts.unshift(tile('All values', map));
  }
  const winner = `${names[best[0]] ?? `Class ${best[0]}`}: ${format(values[best[0]])}`;
  const listed =
    length <= MOST_BARS
      ? Array.from(values, formatValue).join(', ')
      : `Largest: ${format(values[best[0]])}, at ${best[0]}`;
  return { parts, answer: areClasses ? winner : listed };
}
