// The form that takes a model's Python source and its architecture.
import { byId, element } from '../dom.js';

export class PythonForm {
  /** @type {Map<string, File>} By name, so that a file that is given again replaces itself. */
  #files = new Map();
  #form = /** @type {HTMLFormElement} */ (byId('source'));
  #main = /** @type {HTMLSelectElement} */ (byId('main-file'));
  #architecture = /** @type {HTMLInputElement} */ (byId('architecture'));

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#form.onsubmit = (event) => {
      event.preventDefault();
      onChange();
    };
    byId('clear-source').onclick = () => {
      this.clear();
      onChange();
    };
  }

  /** @param {File[]} files */
  add(files) {
    for (const file of files) this.#files.set(file.name, file);
    const main = this.#main.value;
    const names = [...this.#files.keys()];
    this.#main.replaceChildren(
      ...names.map((value) => element('option', { value, selected: value === main }, value)),
    );
    byId('source-names').textContent = `Python source: ${names.join(', ')}.`;
    /** @type {HTMLElement} */ (this.#main.parentElement).hidden = names.length < 2;
    this.#form.hidden = !names.length;
  }

  clear() {
    this.#files.clear();
    this.#architecture.value = '';
    this.add([]);
  }

  /** @returns {{python?: File[], architecture?: string}} For `loadModel`. */
  get options() {
    const main = this.#files.get(this.#main.value);
    if (!main) return {};
    const others = [...this.#files.values()].filter((file) => file !== main);
    return {
      python: [main, ...others],
      architecture: this.#architecture.value.trim() || undefined,
    };
  }
}
