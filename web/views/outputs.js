// The card of a model's outputs, and its answer in one line.
import { byId, setText } from '../dom.js';
import { isMap, rowSizes, tensorView } from './tensor.js';

/** How many classes a row of these sizes would have. @param {number[]} sizes @param {boolean} channelsFirst */
const classCount = (sizes, channelsFirst) =>
  isMap(sizes)
    ? Number(sizes.at(channelsFirst && sizes.length > 2 ? 0 : -1))
    : Math.max(1, ...sizes);

/**
 * @param {Awaited<ReturnType<typeof import('../worker/model.js').predict>>} result
 * @param {boolean} channelsFirst
 * @param {import('../labels/form.js').LabelForm} labels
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
    names: labels.names,
    showAs: choice.value,
  };
  const views = outputs.map((tensor) => tensorView(tensor, context));
  byId('outputs').replaceChildren(...views.map(({ figure }) => figure));
  const at = views.findIndex(({ answer }) => answer);
  setText(
    'answer',
    at < 0 ? '' : `${views.length > 1 ? `${outputs[at].name} · ` : ''}${views[at].answer}`,
  );
}
