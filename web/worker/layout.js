import { Graph, layout } from '@dagrejs/dagre';

/**
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {{left: number, top: number, width: number, height: number}[]} boxes One a layer.
 * @property {{x: number, y: number}[][]} edges
 */

const MOST_LAYERS = 1200;
const HEIGHT = 46;

/** Roughly what the longer of a box's two lines needs. @param {import('./describe.js').LayerInfo} layer */
const widthOf = ({ name, className }) =>
  Math.max(196, Math.min(24 + Math.max(name.length * 9, className.length * 7 + 100), 290));

/**
 * @param {import('./describe.js').LayerInfo[]} layers
 * @returns {Layout | null} Nothing when there are too many to lay out in a few seconds.
 */
export function layOut(layers) {
  if (layers.length > MOST_LAYERS) return null;
  const graph = new Graph().setGraph({ nodesep: 18, ranksep: 32, marginx: 10, marginy: 10 });
  for (const [at, layer] of layers.entries()) {
    graph.setNode(String(at), { width: widthOf(layer), height: HEIGHT });
  }
  for (const [at, { sources }] of layers.entries()) {
    for (const source of sources) if (source !== at) graph.setEdge(String(source), String(at), {});
  }
  layout(graph);
  const boxes = layers.map((_, at) => {
    const { x, y, width } = graph.node(String(at));
    return { left: x - width / 2, top: y - HEIGHT / 2, width, height: HEIGHT };
  });
  // Each edge leaves by the bottom of a box and enters by the top, as near its course as fits.
  const edges = graph.edges().map((/** @type {{v: string, w: string}} */ edge) => {
    const between = graph.edge(edge).points.slice(1, -1);
    /** @type {(id: string, toward: {x: number}, down: number) => {x: number, y: number}} */
    const port = (id, { x }, down) => {
      const { left, top, width } = boxes[Number(id)];
      return { x: Math.max(left + 30, Math.min(x, left + width - 30)), y: top + down };
    };
    return [port(edge.v, between[0], HEIGHT), ...between, port(edge.w, between.at(-1), 0)];
  });
  return { width: graph.graph().width, height: graph.graph().height, boxes, edges };
}
