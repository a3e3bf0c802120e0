// Runs one loaded model on what its inputs hold, and keeps all that is shown up to date.
import { byId, errorNote, hint, setText } from './dom.js';
import { Explorer } from './explorer.js';
import { offerShrinking } from './export/shrink.js';
import { snippetFor } from './export/snippet.js';
import { formatTime, messageOf } from './format.js';
import { Prompt } from './inputs/editor.js';
import { createInput } from './inputs/index.js';
import { Stopwatch } from './stopwatch.js';
import { showOutputs } from './views/outputs.js';
import { tensorView } from './views/tensor.js';

/**
 * A model that has loaded, and what it was loaded from.
 * @typedef {object} Opened
 * @property {import('./remote.js').Remote} remote
 * @property {import('./worker/model.js').Overview} model
 * @property {{python?: File[], architecture?: string, signature?: string}} options
 * @property {number[][]} [examples] For the drawing pad.
 */

export class Workbench {
  #opened;
  #labels;
  #inputs;
  #explorer;
  #stopwatch;
  /** What is out of date. Changes that come during a run are served together by the next. */
  #stale = { outputs: true, activations: true };
  #isRunning = false;
  /** @type {Awaited<ReturnType<typeof import('./worker/model.js').predict>> | undefined} */
  #result;
  /** @type {import('./inputs/editor.js').Recipe[]} */
  #recipes = [];

  /** @param {Opened} opened @param {import('./labels.js').LabelForm} labels */
  constructor(opened, labels) {
    const { remote, model, examples } = opened;
    this.#opened = opened;
    this.#labels = labels;
    for (const id of ['outputs', 'activations', 'time', 'answer', 'input-error', 'snippet'])
      byId(id).replaceChildren();
    document.querySelector('main')?.removeAttribute('hidden');
    labels.expect([]);
    labels.onChange = () => this.#showResult();
    Object.assign(byId('show-as'), { value: '', onchange: labels.onChange });

    const changed = () => this.#invalidate({ outputs: true, activations: true });
    this.#stopwatch = new Stopwatch(remote, () => this.#explorer.showTimes());
    this.#inputs = model.inputs.map((spec) => createInput(spec, changed, examples));
    byId('inputs').replaceChildren(...this.#inputs.map((input) => input.element));
    this.#explorer = new Explorer(remote, model, () => this.#invalidate({ activations: true }));
    offerShrinking(opened);
  }

  close() {
    for (const input of this.#inputs) input.stop();
    this.#stopwatch.cancel();
    this.#opened.remote.close();
  }

  /** Gives each file to the next input that takes its kind, and returns the rest. @param {File[]} files */
  take(files) {
    const free = new Set(this.#inputs);
    return files.filter(
      (file) => ![...free].some((input) => input.take(file) && free.delete(input)),
    );
  }

  /** @param {{outputs?: true, activations?: true}} stale */
  async #invalidate(stale) {
    Object.assign(this.#stale, stale);
    if (this.#isRunning) return;
    this.#isRunning = true;
    // An editor reports its first value while it is still being made.
    await Promise.resolve();
    while (this.#stale.outputs || this.#stale.activations) {
      const { outputs } = this.#stale;
      this.#stale = { outputs: false, activations: false };
      if (outputs) await this.#predict();
      if (this.#result) await this.#showActivations();
    }
    this.#isRunning = false;
  }

  async #predict() {
    let failure;
    try {
      const feeds = await Promise.all(this.#inputs.map(async (input) => input.read()));
      this.#recipes = feeds.map(({ recipe }) => recipe);
      this.#result = await this.#opened.remote.call('predict', feeds);
      this.#stopwatch.noteRun(this.#result.isNewShape);
      this.#showResult();
    } catch (error) {
      failure = error;
      this.#result = undefined;
      this.#stopwatch.cancel();
    }
    const isPrompt = failure instanceof Prompt;
    setText('input-error', failure && !isPrompt ? messageOf(failure) : '');
    setText('time', this.#result ? formatTime(this.#result.ms) : '');
    if (failure) setText('answer', isPrompt ? messageOf(failure) : '');
    byId('answer').classList.toggle('prompt', isPrompt);
    if (isPrompt) {
      byId('outputs').replaceChildren();
      byId('activations').replaceChildren(hint(messageOf(failure)));
    }
    for (const id of ['outputs', 'activations'])
      byId(id).classList.toggle('stale', Boolean(failure) && !isPrompt);
  }

  #showResult() {
    if (!this.#result) return;
    const { channelsFirst } = this.#opened.model;
    showOutputs(this.#result, channelsFirst, this.#labels);
    setText(
      'snippet',
      snippetFor(this.#opened, this.#recipes, this.#result.outputs, this.#labels.names),
    );
  }

  async #showActivations() {
    const { remote, model } = this.#opened;
    const context = {
      rows: this.#result?.rows ?? 1,
      channelsFirst: model.channelsFirst,
      isOutput: false,
      names: [],
    };
    const views = await remote.call('activations', this.#explorer.chosen).then(
      (tensors) => tensors.map((tensor) => tensorView(tensor, context).figure),
      (error) => [errorNote(messageOf(error))],
    );
    byId('activations').replaceChildren(...views);
  }
}
