// The graph, the table and the card of the chosen layer, which all follow one choice.
import { button, byId } from './dom.js';
import { formatCount, plural } from './format.js';
import { layerFacts } from './views/facts.js';
import { showGraph } from './views/graph.js';
import { LayerTable } from './views/table.js';

/** @typedef {import('./worker/describe.js').LayerInfo} LayerInfo */

export class Explorer {
  #remote;
  #model;
  #onChoose;
  /** The positions of the nested models that lead to the layers on show. @type {number[]} */
  #path = [];
  /** @type {LayerInfo[]} */
  #layers = [];
  #chosen = 0;
  /** @type {import('./worker/times.js').LayerTime[]} */
  #times = [];
  /** @type {LayerTable | undefined} */
  #table;
  /** @type {{layout: import('./worker/layout.js').Layout, mark: (at: number) => void} | undefined} */
  #graph;

  /**
   * @param {import('./remote.js').Remote} remote
   * @param {import('./worker/model.js').Overview} model
   * @param {() => void} onChoose
   */
  constructor(remote, model, onChoose) {
    this.#remote = remote;
    this.#model = model;
    this.#onChoose = onChoose;
    byId('graph').replaceChildren();
    byId('table-title').textContent = model.isGraph ? 'Ops' : 'Layers';
    this.#enter([]);
  }

  /** The path to the chosen layer. */
  get chosen() {
    return [...this.#path, this.#chosen];
  }

  /** Shows what the worker has measured, if anything. */
  async showTimes() {
    const path = this.#path;
    const times = await this.#remote.call('times', path);
    if (path !== this.#path) return;
    this.#times = times;
    this.#table?.showTimes(times);
    this.#showFacts();
  }

  /** Shows the layers of the model, or of one nested in it. @param {number[]} path */
  #enter(path, takeFocus = false) {
    const crumbs = [button(this.#model.name, () => this.#enter([], true), 'link')];
    let { layers } = this.#model;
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
    this.#graph = undefined;
    this.#table = new LayerTable(layers, (at) => {
      this.#choose(at);
      if (!byId('table').querySelector(':focus-visible'))
        byId('layer').scrollIntoView({ block: 'nearest' });
    });
    const firstWithWeights = layers.findIndex(({ parameters }) => parameters > 0);
    this.#choose(Math.max(firstWithWeights, 0), takeFocus);
    this.showTimes();
  }

  /** @param {number} at */
  #choose(at, takeFocus = false) {
    this.#chosen = at;
    this.#table?.mark(at);
    this.#showFacts();
    this.#onChoose();
    const layout = this.#graph?.layout;
    if (layout?.boxes.has(at) && !layout.fringe.has(at)) this.#graph?.mark(at);
    else this.#drawGraph(takeFocus || byId('graph').contains(document.activeElement));
  }

  /** @param {boolean} takeFocus */
  async #drawGraph(takeFocus) {
    const [path, centre, frame] = [this.#path, this.#chosen, byId('graph')];
    const layout = await this.#remote.call('layout', path, centre);
    if (path !== this.#path || !layout.boxes.has(this.#chosen)) return;
    const choose = (/** @type {number} */ at) => {
      this.#choose(at);
      // Where the cards are stacked, this puts the graph and the activations on one screen.
      if (byId('layer').getBoundingClientRect().top > frame.getBoundingClientRect().bottom) {
        frame.scrollIntoView({ block: 'start' });
      }
    };
    const open = (/** @type {number} */ at) => this.#enter([...path, at], true);
    this.#graph = { layout, mark: showGraph(frame, this.#layers, layout, { choose, open }) };
    byId('graph-note').textContent =
      layout.boxes.size < this.#layers.length
        ? `The ${layout.boxes.size} of ${formatCount(this.#layers.length)} nearest the chosen one. Choose a dashed one to go on, or find one in the table.`
        : '';
    this.#graph.mark(this.#chosen);
    if (takeFocus) frame.querySelector(/** @type {'button'} */ ('[tabindex="0"]'))?.focus();
  }

  #showFacts() {
    const layer = this.#layers[this.#chosen];
    const path = this.chosen;
    byId('layer-name').textContent = layer.name;
    byId('facts').replaceChildren(...layerFacts(layer, this.#times[this.#chosen]));
    Object.assign(byId('unfold'), {
      hidden: !layer.layers,
      textContent: `Open its ${plural(layer.layers?.length ?? 0, 'layer')}`,
      onclick: () => this.#enter(path, true),
    });
  }
}
