import { nodesOf } from 'kerasm/graph';

/**
 * One call to a layer, as plain data for the page.
 * @typedef {object} LayerInfo
 * @property {string} name
 * @property {string} className
 * @property {(number | null)[][]} inputShapes
 * @property {(number | null)[][]} outputShapes
 * @property {number} parameters
 * @property {number[]} sources The positions of the calls that it reads from.
 * @property {LayerInfo[]} [layers] A nested model's.
 */

/**
 * @param {import('kerasm').Model | import('kerasm').Layer} model
 * @param {import('kerasm/graph').Node[]} nodes The calls in it.
 * @returns {LayerInfo[]}
 */
export function describe(model, nodes) {
  // Ops on tensors, and a Sequential's input, are calls without a layer.
  const layers = new Map(model.layers?.map((layer) => [layer.name, layer]));
  const makers = new Map(nodes.flatMap(({ outputs }, at) => outputs.map((tensor) => [tensor, at])));
  return nodes.map((node) => {
    const layer = layers.get(node.name);
    return {
      name: node.name,
      className: node.className,
      inputShapes: node.inputs.map(({ shape }) => shape),
      outputShapes: node.outputs.map(({ shape }) => shape),
      parameters: layer?.params ?? 0,
      sources: [...new Set(node.inputs.flatMap((tensor) => makers.get(tensor) ?? []))],
      layers: layer?.layers && describe(layer, nodesOf(node)),
    };
  });
}
