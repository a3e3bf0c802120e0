// The lines above the workbench: progress, errors and requests for more files.
import { byId } from '../dom.js';
import { formatBytes, messageOf } from '../format.js';

const progress = /** @type {HTMLProgressElement} */ (byId('progress'));

/** @param {string} text */
export function showStatus(text) {
  byId('status').textContent = text;
  progress.hidden = true;
}

/** @param {string} label @param {{loaded: number, total?: number | null}} bytes */
export function showProgress(label, { loaded, total }) {
  const amount = `${formatBytes(loaded)}${total ? ` of ${formatBytes(total)}` : ''}`;
  byId('status').textContent = `Loading ${label}… ${loaded ? amount : ''}`;
  progress.hidden = false;
  if (total) progress.value = loaded / total;
  else progress.removeAttribute('value');
}

/** @param {unknown} error '' clears it. */
export function showError(error) {
  byId('error').textContent = messageOf(error);
  if (error) byId('error').scrollIntoView({ block: 'nearest' });
}

/** @param {string} text '' hides it. */
export function showRequest(text) {
  byId('request-text').textContent = text;
  byId('request').hidden = !text;
  if (text) byId('request').scrollIntoView({ block: 'nearest' });
}
