import { Graph, layout } from '@dagrejs/dagre';

/**
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {Map<number, {left: number, top: number, width: number, height: number}>} boxes By position.
 * @property {Set<number>} fringe The layers that have neighbours left out.
 * @property {{x: number, y: number}[][]} edges
 */

/** Laying out more would take seconds, so a larger graph is drawn a part at a time. */
const MOST_LAYERS = 500;
const PART = 80;
const HEIGHT = 46;

/** Roughly what the longer of a box's two lines needs. @param {import('./describe.js').LayerInfo} layer */
const widthOf = ({ name, className }) =>
  Math.max(196, Math.min(24 + Math.max(name.length * 9, className.length * 7 + 100), 290));

/**
 * The layers that are fewest steps from `centre`.
 * @param {import('./describe.js').LayerInfo[]} layers @param {number} centre
 */
function partAround(layers, centre) {
  const neighbours = layers.map(({ sources }) => [...sources]);
  for (const [at, { sources }] of layers.entries()) {
    for (const source of sources) neighbours[source].push(at);
  }
  const part = new Set([centre]);
  for (const at of part) for (const next of neighbours[at]) if (part.size < PART) part.add(next);
  const fringe = [...part].filter((at) => neighbours[at].some((next) => !part.has(next)));
  return { part, fringe };
}

/**
 * @param {import('./describe.js').LayerInfo[]} layers
 * @param {number} centre The layer that must be drawn.
 * @returns {Layout}
 */
export function layOut(layers, centre) {
  const { part, fringe } =
    layers.length > MOST_LAYERS
      ? partAround(layers, centre)
      : { part: new Set(layers.keys()), fringe: [] };
  const drawn = [...part].sort((a, b) => a - b);
  const graph = new Graph().setGraph({ nodesep: 18, ranksep: 32, marginx: 10, marginy: 10 });
  for (const at of drawn) graph.setNode(String(at), { width: widthOf(layers[at]), height: HEIGHT });
  for (const at of drawn) {
    for (const source of layers[at].sources)
      if (part.has(source)) graph.setEdge(String(source), String(at), {});
  }
  layout(graph);
  const boxOf = (/** @type {string} */ id) => {
    const { x, y, width } = graph.node(id);
    return { left: x - width / 2, top: y - HEIGHT / 2, width, height: HEIGHT };
  };
  // Each edge leaves by the bottom of a box and enters by the top, as near its course as fits.
  const edges = graph.edges().map((/** @type {{v: string, w: string}} */ edge) => {
    const between = graph.edge(edge).points.slice(1, -1);
    /** @type {(id: string, toward: {x: number}, down: number) => {x: number, y: number}} */
    const port = (id, { x }, down) => {
      const { left, top, width } = boxOf(id);
      return { x: Math.max(left + 30, Math.min(x, left + width - 30)), y: top + down };
    };
    return [port(edge.v, between[0], HEIGHT), ...between, port(edge.w, between.at(-1), 0)];
  });
  const { width, height } = graph.graph();
  const boxes = new Map(drawn.map((at) => [at, boxOf(String(at))]));
  return { width, height, boxes, edges, fringe: new Set(fringe) };
}
