// The card of a model's outputs, and its answer in one line.
import { byId, setText } from '../dom.js';
import { isMap, rowSizes, tensorView } from './tensor.js';

/** @typedef {import('../worker/model.js').Shown} Shown */

/** How many classes a row of these sizes would have. @param {number[]} sizes @param {boolean} channelsFirst */
const classCount = (sizes, channelsFirst) =>
  isMap(sizes)
    ? Number(sizes.at(channelsFirst && sizes.length > 2 ? 0 : -1))
    : Math.max(1, ...sizes);

/**
 * TensorFlow's classifiers give the names of their classes as an output of the scores' shape.
 * @param {Shown} scores @param {Shown[]} outputs
 */
function namesBeside({ shape }, outputs) {
  const names = outputs.find(
    (other) => other.dtype === 'string' && String(other.shape) === String(shape),
  )?.data;
  return Array.isArray(names) && shape.length === 2 && shape[0] === 1 && shape[1] > 1 ? names : [];
}

/**
 * @param {Awaited<ReturnType<typeof import('../worker/model.js').predict>>} result
 * @param {boolean} channelsFirst
 * @param {import('../labels.js').LabelForm} labels
 */
export function showOutputs({ outputs, rows, picture }, channelsFirst, labels) {
  const choice = /** @type {HTMLSelectElement} */ (byId('show-as'));
  const sizes = outputs.map((tensor) => rowSizes(tensor, rows));
  byId('show-as-label').hidden = !sizes.some(({ length }) => length > 2);
  labels.expect(sizes.map((row) => classCount(row, channelsFirst)));

  const context = {
    rows,
    channelsFirst,
    picture,
    isOutput: true,
    showAs: choice.value,
  };
  const views = outputs.map((tensor) =>
    tensorView(tensor, {
      ...context,
      names: labels.names.length ? labels.names : namesBeside(tensor, outputs),
    }),
  );
  byId('outputs').replaceChildren(...views.map(({ figure }) => figure));
  const answered = outputs.flatMap((tensor, at) =>
    views[at].answer ? { ...tensor, answer: views[at].answer } : [],
  );
  const main =
    answered.find(({ isProbability }) => isProbability) ??
    (answered.length === outputs.length ? answered[0] : undefined);
  setText('answer', main ? `${outputs.length > 1 ? `${main.name} · ` : ''}${main.answer}` : '');
}
