// Inputs that are typed or pasted: numbers and text.

import { knownSize } from '../../js/cli/read/rows.js';
import { linesOf } from '../../js/text/cells.js';
import { box, button, checkbox, element, hint } from '../dom.js';
import { textOf } from '../files.js';
import { formatCount } from '../format.js';
import { Prompt } from './editor.js';
import { fitShape, parseRows } from './rows.js';

/** Stands in for an unknown size, such as a sequence's length. */
const ANY_SIZE = 16;
const MOST_SHOWN = 4096;

/** @typedef {import('./editor.js').Spec} Spec */
/** @typedef {import('./editor.js').Editor} Editor */

/** @param {Spec} spec @param {() => void} changed @returns {Editor} */
export function createNumberInput(spec, changed) {
  const shape = spec.shape.map((size, axis) => size ?? (axis ? ANY_SIZE : 1));
  const area = element('textarea', {
    rows: 6,
    ariaLabel: `Numbers for ${spec.name}`,
    oninput: changed,
  });
  area.spellcheck = false;
  /** Made-up values that are too many to show. @type {Float64Array | undefined} */
  let unshown;

  /** @param {string} kind @param {() => number} next */
  function fill(kind, next) {
    const values = Float64Array.from({ length: knownSize(shape) }, next);
    const hasOneFreeSize =
      shape.filter((size, axis) => axis && size !== spec.shape[axis]).length < 2;
    unshown = values.length > MOST_SHOWN || !hasOneFreeSize ? values : undefined;
    area.value = unshown ? '' : values.join(', ');
    area.placeholder = unshown
      ? `Using ${formatCount(values.length)} ${kind}. Paste your own here.`
      : '';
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
      hint(
        'A row on each line, with the columns in the model’s order, or nested lists. Or drop a CSV file.',
      ),
      box(
        'actions',
        button('Random', randomize),
        button('Zeros', () => fill('zeros', () => 0)),
      ),
    ),
    async take(file) {
      area.value = await textOf(file);
      changed();
    },
    read() {
      const isEmpty = !area.value.trim();
      if (isEmpty && !unshown) throw new Prompt('Type or paste some numbers.');
      const value = isEmpty ? { data: unshown, shape } : parseRows(area.value, spec);
      return { recipe: { kind: 'values' }, value };
    },
  };
}

/** @param {Spec} spec @param {() => void} changed @returns {Editor} */
export function createTextInput(spec, changed) {
  const area = element('textarea', {
    rows: 5,
    ariaLabel: `Text for ${spec.name}`,
    oninput: changed,
  });
  const count = knownSize(spec.shape);
  area.value = Array(count).fill('a fine film').join('\n');
  const asOne = checkbox('All the lines are one text', changed);
  const takesOnlyOne = count === 1 && !spec.shape.includes(null);
  const advice = count === 1 ? asOne.label : hint('One string on each line.');
  return {
    element: box('stack', area, takesOnlyOne ? '' : advice),
    read() {
      if (!area.value.trim()) throw new Prompt('Type some text.');
      const lines = linesOf(area.value).filter((line) => line || count > 1);
      const data = takesOnlyOne || asOne.input.checked ? [area.value] : lines;
      return { recipe: { kind: 'values' }, value: { data, shape: fitShape(spec, data.length) } };
    },
  };
}
