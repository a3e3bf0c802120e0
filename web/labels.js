// The names of the classes: chosen as a file, found among a model's files, or pasted.
import { parseLabels } from '../js/text/labels.js';
import { byId } from './dom.js';
import { acceptChoices, baseName, textOf } from './files.js';
import { formatCount, formatList, messageOf, plural } from './format.js';

/** Whether `names` suit an axis of `size`. A lone sigmoid has one class or two. @param {string[]} names @param {number} size */
export const namesFit = ({ length }, size) => length === size || (size === 1 && length === 2);

/** @param {string} text */
function read(text) {
  try {
    return { names: parseLabels(text), problem: '' };
  } catch (error) {
    return { names: [], problem: messageOf(error) };
  }
}

export class LabelForm {
  /** @type {string[]} */
  names = [];
  onChange = () => {};
  #area = /** @type {HTMLTextAreaElement} */ (byId('label-text'));
  #source = '';
  #problem = '';
  /** How many classes each output of the model has. @type {number[]} */
  #sizes = [];

  /** @param {(error: unknown) => void} fail */
  constructor(fail) {
    this.#area.oninput = () => this.#set('', this.#area.value);
    byId('open-labels').onclick = acceptChoices(byId('label-file'), (files) =>
      this.take(files).then(
        (isTaken) => isTaken || fail(`${files[0].name} holds no class names.`),
        fail,
      ),
    );
  }

  /** @param {string[]} names */
  #fit = (names) => this.#sizes.some((size) => namesFit(names, size));

  /**
   * Uses the likeliest of `files`, and returns whether any holds names.
   * @param {File[]} files
   */
  async take(files) {
    const found = [];
    for (const file of files) {
      const text = await textOf(file);
      found.push({ file, text, ...read(text) });
    }
    const best =
      found.find(({ names }) => this.#fit(names)) ??
      found.find(({ names }) => names.length) ??
      found.find(({ problem }) => problem);
    if (best) this.#set(baseName(best.file), best.text);
    return Boolean(best);
  }

  /** @param {boolean} keepsUnused Whether names that do not fit were meant for the next model. */
  forget(keepsUnused) {
    if (!keepsUnused || this.#fit(this.names) || this.#problem) this.#set('', '');
  }

  /** @param {number[]} sizes */
  expect(sizes) {
    if (String(sizes) === String(this.#sizes)) return;
    this.#sizes = sizes;
    this.#show();
  }

  /** @param {string} source @param {string} text */
  #set(source, text) {
    if (this.#area.value !== text) this.#area.value = text;
    this.#source = source;
    ({ names: this.names, problem: this.#problem } = read(text));
    this.#show();
    this.onChange();
  }

  #show() {
    const { names } = this;
    const count = `${plural(names.length, 'name')}${this.#source && ` in ${this.#source}`}`;
    let problem = this.#problem && `Cannot read ${this.#source || 'the names'}: ${this.#problem}`;
    if (names.length && this.#sizes.length && !this.#fit(names)) {
      const sizes = [...new Set(this.#sizes)].map(formatCount).join(' or ');
      problem = `Found ${count} (${formatList(names)}), but the model has ${sizes}, so they are not used.`;
    }
    byId('label-count').textContent = names.length ? `: ${count}` : '';
    byId('label-error').textContent = problem;
  }
}
