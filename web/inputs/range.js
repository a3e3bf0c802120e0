// The control for the range of a picture's values, which says how far its default can be trusted.
import { box, dropdown, hint, labelled } from '../dom.js';

/** @typedef {import('../worker/range.js').Range} Range */

/** @type {Record<Range['mode'], string>} */
const MODES = {
  unit: '0 to 1',
  raw: '0 to 255',
  tf: '-1 to 1',
  caffe: 'Caffe (ResNet, VGG)',
  torch: 'Torch (DenseNet)',
};
const WARNING = 'This must match how the model was trained, or its answers will be wrong.';

/** @param {Range} range @param {number} channels @param {() => void} changed */
export function createRangeControl({ mode, reason, isSure }, channels, changed) {
  const { unit, raw, tf } = MODES;
  const select = dropdown(channels === 3 ? MODES : { unit, raw, tf }, () => {
    explain();
    changed();
  });
  select.value = mode;
  const note = hint('');

  function explain() {
    const isTrusted = isSure && select.value === mode;
    const evidence = reason
      ? `${isSure ? 'The model takes' : 'Probably'} ${MODES[mode]}: ${reason}.`
      : 'The model does not show its range.';
    note.textContent = isTrusted ? evidence : `${evidence} ${WARNING}`;
    note.classList.toggle('warning', !isTrusted);
  }

  explain();
  return {
    element: box('stack range', labelled('Pixel values', select), note),
    mode: () => /** @type {Range['mode']} */ (select.value),
  };
}
