// Saves the model at a chosen precision, and says what that costs before it is downloaded.
import { byId, element, errorNote, hint } from '../dom.js';
import { formatBytes, formatPercent, formatValue, messageOf } from '../format.js';
import { plainly } from '../opening/advice.js';

/** @typedef {import('../worker/model.js').Shown} Shown */

/** The address of the file on offer. */
let offered = '';

/** @param {Shown[]} before @param {Shown[]} after */
function describeChange(before, after) {
  let most = 0;
  for (const [index, { data }] of before.entries()) {
    const other = after[index].data;
    for (let at = 0; at < Math.max(data.length, other.length); at++) {
      if (!Object.is(data[at], other[at]))
        most = Math.max(most, Math.abs(Number(data[at]) - Number(other[at])));
    }
  }
  if (Number.isNaN(most)) return 'On this input its outputs differ.';
  return `On this input its outputs ${most ? `move by at most ${formatValue(most)}` : 'are the same'}.`;
}

/** @param {import('../workbench.js').Opened} opened */
export function offerShrinking({ remote, model: { filesRead: files, isGraph }, options }) {
  const select = /** @type {HTMLSelectElement} */ (byId('precision'));
  const start = /** @type {HTMLButtonElement} */ (byId('shrink'));
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const stem = files[0].name.replace(/.*\/|\..*/g, '');

  /** @param {...HTMLElement} parts */
  function show(...parts) {
    URL.revokeObjectURL(offered);
    byId('shrunk').replaceChildren(...parts);
  }

  start.disabled = false;
  byId('shrink-actions').hidden = isGraph;
  show(...(isGraph ? [hint('Only a Keras model can be saved. This is a TensorFlow graph.')] : []));
  start.onclick = async () => {
    const precision = /** @type {'int8'} */ (select.value);
    start.disabled = true;
    show(hint('Saving…'));
    try {
      const { bytes, before, after } = await remote.call('save', precision, options);
      const href = URL.createObjectURL(new Blob([bytes]));
      const download = `${stem}-${precision}.keras`;
      const sizes = `${formatBytes(bytes.length)}, which is ${formatPercent(bytes.length / size)} of ${formatBytes(size)}.`;
      const readers = precision === 'int8' ? ' Only kerasm opens it.' : '';
      show(
        element('a', { href, download }, `Download ${download}`),
        hint(`${sizes} ${before && after ? describeChange(before, after) : ''}${readers}`),
      );
      offered = href;
    } catch (error) {
      show(errorNote(`Cannot save this model. ${plainly(messageOf(error))}`));
    }
    start.disabled = false;
  };
}
