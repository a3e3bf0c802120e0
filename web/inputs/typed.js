// Inputs that are typed or pasted: numbers and text.
import { box, button, element, hint } from '../dom.js';
import { formatCount, formatShape, plural } from '../format.js';

/** Stands in for an unknown size, such as a sequence's length. */
const ANY_SIZE = 16;
const MOST_SHOWN = 4096;

/** @typedef {import('./index.js').Spec} Spec */

/** @param {(number | null)[]} shape */
const knownSize = (shape) =>
  shape.reduce((/** @type {number} */ all, size) => all * (size ?? 1), 1);

/**
 * Gives a flat list its shape: the last unknown size takes up the slack, and any others are 1.
 * @param {Spec} spec
 * @param {number} count
 */
function fitShape({ name, shape }, count) {
  const free = shape.lastIndexOf(null);
  const unit = knownSize(shape);
  if (free < 0 ? count !== unit : !count || count % unit) {
    const needed = `${free < 0 || unit === 1 ? '' : 'a multiple of '}${plural(unit, 'value')}`;
    throw new Error(
      `${name} has shape ${formatShape(shape)}, so it needs ${needed}. It has ${formatCount(count)}.`,
    );
  }
  return shape.map((size, axis) => size ?? (axis === free ? count / unit : 1));
}

/** @param {string} text */
function parseNumbers(text) {
  return (text.match(/[^\s,;]+/g) ?? []).map((word) => {
    if (Number.isNaN(Number(word)) && word !== 'NaN') throw new Error(`"${word}" is not a number.`);
    return Number(word);
  });
}

/** @param {string} text */
function parseNested(text) {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error('Those brackets do not make a JSON list. Check them, or leave them all out.');
  }
}

/** @type {import('./index.js').CreateEditor<Spec>} */
export function createNumberInput(spec, changed) {
  const shape = spec.shape.map((size, axis) => size ?? (axis ? ANY_SIZE : 1));
  const area = element('textarea', {
    rows: 6,
    ariaLabel: `Numbers for ${spec.name}`,
    oninput: changed,
  });
  area.spellcheck = false;
  let generated = new Float64Array();

  /** @param {string} kind @param {() => number} next */
  function fill(kind, next) {
    generated = Float64Array.from({ length: knownSize(shape) }, next);
    area.value = generated.length > MOST_SHOWN ? '' : generated.join(', ');
    area.placeholder = `Using ${formatCount(generated.length)} ${kind}. Paste your own here.`;
    changed();
  }

  // Integers are mostly indices, and only 0 and 1 are sure to be in range.
  const steps = spec.dtype.includes('float') ? 100 : 1;
  const randomize = () => fill('random values', () => Math.round(Math.random() * steps) / steps);
  randomize();
  return {
    element: box(
      'stack',
      area,
      hint('Numbers with commas or spaces between them, or nested JSON lists.'),
      box(
        'actions',
        button('Random', randomize),
        button('Zeros', () => fill('zeros', () => 0)),
      ),
    ),
    read() {
      const text = area.value.trim();
      if (text.startsWith('[')) return parseNested(text);
      const data = text ? Float64Array.from(parseNumbers(text)) : generated;
      return {
        data,
        shape: data.length === generated.length ? shape : fitShape(spec, data.length),
      };
    },
  };
}

/** @type {import('./index.js').CreateEditor<Spec>} */
export function createTextInput(spec, changed) {
  const count = knownSize(spec.shape);
  const area = element('textarea', {
    rows: 5,
    ariaLabel: `Text for ${spec.name}`,
    oninput: changed,
  });
  area.value = Array(count).fill('a fine film').join('\n');
  const isOneText = count === 1 && !spec.shape.includes(null, 1);
  return {
    element: box('stack', area, ...(isOneText ? [] : [hint('One string on each line.')])),
    read() {
      const data = isOneText ? [area.value] : area.value.split('\n');
      return { data, shape: fitShape(spec, data.length) };
    },
  };
}
