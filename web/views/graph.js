import { box, choiceGroup, element, reveal } from '../dom.js';
import { formatName, formatShapes } from '../format.js';

/** @typedef {import('../worker/describe.js').LayerInfo} LayerInfo */

const SVG = 'http://www.w3.org/2000/svg';

/** A smooth line through `points` that ends in an arrowhead. @param {{x: number, y: number}[]} points */
function arrowPath(points) {
  const curves = points.slice(1).map(({ x, y }, at) => {
    const middle = (points[at].y + y) / 2;
    return `C${points[at].x} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return `M${points[0].x} ${points[0].y}${curves.join('')}m-4 -5l4 5l4 -5`;
}

/** @param {LayerInfo} layer */
function kindOf({ layers, sources }) {
  if (layers) return 'nested';
  return sources.length ? '' : 'source';
}

/**
 * Draws one model's layers as buttons, a nested model being one button.
 * @param {HTMLElement} frame
 * @param {LayerInfo[]} layers
 * @param {import('../worker/layout.js').Layout} layout
 * @param {{choose: (at: number) => void, open: (at: number) => void}} actions
 * @returns {(at: number) => void} Marks the chosen layer, and scrolls the frame to it.
 */
export function showGraph(frame, layers, layout, { choose, open }) {
  const svg = document.createElementNS(SVG, 'svg');
  svg.setAttribute('viewBox', `0 0 ${layout.width} ${layout.height}`);
  svg.setAttribute('aria-hidden', 'true');
  const edges = svg.appendChild(document.createElementNS(SVG, 'path'));
  edges.setAttribute('d', layout.edges.map(arrowPath).join(''));

  const nodes = [...layout.boxes].map(([at, place]) => {
    const layer = layers[at];
    const kind = layout.fringe.has(at) ? 'fringe' : kindOf(layer);
    const detail = `${layer.className} ${formatShapes(layer.outputShapes.map((shape) => shape?.slice(shape[0] === null ? 1 : 0)))}`;
    const node = element(
      'button',
      { type: 'button', className: `node ${kind}`, title: layer.name, onclick: () => choose(at) },
      element('b', {}, formatName(layer.name, 28)),
      element('span', {}, detail),
    );
    if (layer.layers) node.ondblclick = () => open(at);
    for (const [side, pixels] of Object.entries(place)) node.style.setProperty(side, `${pixels}px`);
    return node;
  });
  const diagram = box('diagram', svg, ...nodes);
  Object.assign(diagram.style, { width: `${layout.width}px`, height: `${layout.height}px` });
  frame.replaceChildren(diagram);

  const mark = choiceGroup(nodes);
  return (at) => {
    const index = [...layout.boxes.keys()].indexOf(at);
    mark(index);
    reveal(frame, nodes[index]);
  };
}
