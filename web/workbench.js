// Everything that is shown about one loaded model.
import { button, byId, element } from './dom.js';
import { formatTime, messageOf, plural } from './format.js';
import { createInput } from './inputs/index.js';
import { showGraph } from './views/graph.js';
import { layerFacts, showTable } from './views/layers.js';
import { tensorView } from './views/tensor.js';

/** Timing each layer takes several runs, so it waits until the input has stopped changing. */
const TIMING_DELAY_MS = 300;

export class Workbench {
  #remote;
  #model;
  #inputs;
  /** The positions of the nested models that lead to the layers on show. @type {number[]} */
  #path = [];
  #layers;
  #chosen = 0;
  /** @type {import('./worker/times.js').LayerTime[]} */
  #times = [];
  /** @type {((at: number) => void)[]} */
  #markers = [];
  /** @type {ReturnType<typeof showTable> | undefined} */
  #table;
  /** What is out of date. Changes that come during a run are served together by the next. */
  #stale = { outputs: true, activations: true };
  #isRunning = false;
  #hasResult = false;
  #timer = 0;

  /**
   * @param {import('./remote.js').Remote} remote
   * @param {import('./worker/model.js').Overview} model
   * @param {number[][]} examples
   */
  constructor(remote, model, examples) {
    this.#remote = remote;
    this.#model = model;
    this.#layers = model.layers;
    const changed = () => this.#invalidate({ outputs: true, activations: true });
    this.#inputs = model.inputs.map((spec) => createInput(spec, changed, examples));
    for (const id of ['outputs', 'activations', 'time', 'graph', 'table', 'layer'])
      byId(id).replaceChildren();
    byId('inputs').replaceChildren(...this.#inputs.map((input) => input.element));
    document.querySelector('main')?.removeAttribute('hidden');
    changed();
    this.#enter([]);
  }

  close() {
    clearTimeout(this.#timer);
    this.#remote.close();
  }

  /** Gives an image to the first input that takes one. @param {File} file */
  takeImage(file) {
    return this.#inputs.some((input) => input.takeImage(file));
  }

  /** Shows the layers of the model, or of one nested in it. @param {number[]} path */
  async #enter(path, takeFocus = false) {
    const layout = await this.#remote.call('layout', path).catch(() => null);
    const crumbs = [button(this.#model.name, () => this.#enter([], true), 'link')];
    let layers = this.#model.layers;
    for (const [depth, at] of path.entries()) {
      crumbs.push(
        button(layers[at].name, () => this.#enter(path.slice(0, depth + 1), true), 'link'),
      );
      layers = layers[at].layers ?? [];
    }
    byId('trail').replaceChildren(...crumbs.flatMap((crumb) => [' › ', crumb]).slice(1));
    this.#path = path;
    this.#layers = layers;
    this.#times = [];

    const choose = (/** @type {number} */ at) => this.#choose(at);
    const open = (/** @type {number} */ at) => this.#enter([...path, at], true);
    this.#table = showTable(byId('table'), layers, (at) => {
      choose(at);
      if (!byId('table').querySelector(':focus-visible'))
        byId('layer').scrollIntoView({ block: 'nearest' });
    });
    this.#markers = [this.#table.mark, showGraph(byId('graph'), layers, layout, { choose, open })];
    choose(
      Math.max(
        0,
        layers.findIndex(({ parameters }) => parameters > 0),
      ),
    );
    if (takeFocus)
      byId('graph')
        .querySelector(/** @type {'button'} */ ('[tabindex="0"]'))
        ?.focus();
  }

  /** @param {number} at */
  #choose(at) {
    this.#chosen = at;
    for (const mark of this.#markers) mark(at);
    this.#showFacts();
    this.#invalidate({ activations: true });
  }

  #showFacts() {
    const layer = this.#layers[this.#chosen];
    const hadFocus = byId('layer').contains(document.activeElement);
    byId('layer').replaceChildren(...layerFacts(layer, this.#times[this.#chosen]));
    if (!layer.layers) return;
    const path = [...this.#path, this.#chosen];
    const unfold = button(`Open its ${plural(layer.layers.length, 'layer')}`, () =>
      this.#enter(path, true),
    );
    byId('layer').append(unfold);
    if (hadFocus) unfold.focus();
  }

  /** @param {{outputs?: true, activations?: true}} stale */
  async #invalidate(stale) {
    Object.assign(this.#stale, stale);
    if (this.#isRunning) return;
    this.#isRunning = true;
    clearTimeout(this.#timer);
    // An editor reports its first value while it is still being made.
    await Promise.resolve();
    while (this.#stale.outputs || this.#stale.activations) {
      const { outputs } = this.#stale;
      this.#stale = { outputs: false, activations: false };
      if (outputs) await this.#predict();
      if (this.#hasResult) await this.#showActivations();
    }
    this.#isRunning = false;
    if (this.#hasResult && !this.#times.length) {
      this.#timer = window.setTimeout(() => this.#showTimes(), TIMING_DELAY_MS);
    }
  }

  async #predict() {
    let problem = '';
    try {
      const inputs = await Promise.all(this.#inputs.map(async (input) => input.read()));
      const { outputs, ms, isNewShape } = await this.#remote.call('predict', inputs);
      if (isNewShape) this.#times = [];
      byId('outputs').replaceChildren(
        ...outputs.map((tensor) => tensorView(tensor, this.#model.channelsFirst)),
      );
      byId('time').textContent = formatTime(ms);
      const best = byId('outputs').querySelector('.best span')?.textContent;
      const verdict = best ? `The largest output is number ${best}.` : '';
      if (byId('verdict').textContent !== verdict) byId('verdict').textContent = verdict;
    } catch (error) {
      problem = messageOf(error);
    }
    this.#hasResult = !problem;
    byId('input-error').textContent = problem;
    for (const id of ['outputs', 'activations'])
      byId(id).classList.toggle('stale', !this.#hasResult);
  }

  async #showActivations() {
    const views = await this.#remote.call('activations', [...this.#path, this.#chosen]).then(
      (tensors) => tensors.map((tensor) => tensorView(tensor, this.#model.channelsFirst)),
      (error) => [element('p', { className: 'error' }, messageOf(error))],
    );
    byId('activations').replaceChildren(...views);
  }

  async #showTimes() {
    const path = this.#path;
    // An input that fails here has failed in #predict too, which says why.
    const times = await this.#remote.call('times', path).catch(() => null);
    if (!times || path !== this.#path) return;
    this.#times = times;
    this.#table?.showTimes(times);
    this.#showFacts();
  }
}
