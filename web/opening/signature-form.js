// The form that chooses one of a SavedModel's signatures.
import { byId } from '../dom.js';

/**
 * @param {string | undefined} name The one in use. Nothing hides the form.
 * @param {(name: string | undefined) => void} choose
 */
export function offerSignatures(name, choose) {
  const field = /** @type {HTMLInputElement} */ (byId('signature'));
  field.value = name ?? '';
  byId('signatures').hidden = name === undefined;
  byId('signatures').onsubmit = (event) => {
    event.preventDefault();
    choose(field.value.trim() || undefined);
  };
}
