// The form that takes a model's Python source and its architecture.
import { byId, element } from './dom.js';
import { acceptChoices } from './files.js';

/** Jupyter keeps older copies of a notebook in a hidden folder. @param {File} file */
export const isPython = ({ name }) => /\.(py|ipynb)$/i.test(name) && !/(^|\/)\./.test(name);

export class SourceForm {
  /** @type {Map<string, File>} By name, so that a file that is given again replaces itself. */
  #files = new Map();
  #form = /** @type {HTMLFormElement} */ (byId('source'));
  #main = /** @type {HTMLSelectElement} */ (byId('main-file'));
  #architecture = /** @type {HTMLInputElement} */ (byId('architecture'));

  /** @param {() => void} onChange */
  constructor(onChange) {
    byId('open-python').onclick = acceptChoices(byId('python'), (files) => {
      this.add(files);
      onChange();
    });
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
    this.#main.replaceChildren(
      ...[...this.#files.keys()].map((value) =>
        element('option', { value, selected: value === main }, value),
      ),
    );
  }

  clear() {
    this.#files.clear();
    this.#main.replaceChildren();
    this.#architecture.value = '';
  }

  /** For `loadModel`. @returns {import('kerasm').LoadOptions} */
  get options() {
    const main = this.#files.get(this.#main.value);
    if (!main) return {};
    const others = [...this.#files.values()].filter((file) => file !== main);
    return {
      python: [main, ...others],
      architecture: this.#architecture.value.trim() || undefined,
    };
  }

  /**
   * Shows the form if it holds a file, or if the load failed for want of what it takes.
   * @param {string} failure The error's message, or ''.
   */
  show(failure) {
    const names = [...this.#files.keys()].join(', ');
    const advice = names ? [`Python source: ${names}.`] : [];
    const needsArchitecture = failure.includes('`architecture`');
    if (failure.includes('`python`') && !(names && needsArchitecture)) {
      advice.push('Drop or add the .py or .ipynb that defines this model. It is read, not run.');
    }
    if (needsArchitecture) {
      advice.push(
        'Under Architecture, type the Python expression that gives the model or its inputs.',
      );
    }
    byId('source-advice').textContent = advice.join(' ');
    /** @type {HTMLElement} */ (this.#main.parentElement).hidden = this.#files.size < 2;
    this.#form.hidden = !advice.length;
  }
}
