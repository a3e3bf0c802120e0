import { countOf } from './weights.js';

/** Names come from files, so nothing in them may steer a terminal. @param {string} text */
const printable = (text) =>
  text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`);

/** @param {number} count */
const grouped = (count) => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

/** @param {{shape: (number | null)[]}} tensor */
const shapeText = ({ shape }) => `(${shape.map((size) => size ?? 'None').join(', ')})`;

/** So that one long cell does not widen every row. */
const WIDEST_COLUMN = 60;

/**
 * @param {string} name
 * @param {any[]} listed
 * @param {{shape: number[], trainable: number}[]} weights
 * @param {boolean} isGraph
 */
export function summarize(name, listed, weights, isGraph) {
  const rows = listed.map(({ nodes, params }) => {
    const sources = nodes.flatMap((/** @type {any} */ node) => node.inputs);
    return [
      `${nodes[0].name} (${nodes[0].className})`,
      nodes[0].outputs.map(shapeText).join(', '),
      grouped(params),
      sources.map((/** @type {any} */ tensor) => tensor.name).join(', '),
    ].map(printable);
  });
  rows.unshift([isGraph ? 'Node (op)' : 'Layer (type)', 'Output shape', 'Params', 'Connected to']);
  const [first, second, third, fourth] = rows[0].map((_, at) =>
    Math.min(
      rows.reduce((most, row) => Math.max(most, row[at].length), 0),
      WIDEST_COLUMN,
    ),
  );
  const [header, ...lines] = rows.map(([layer, shape, params, sources]) =>
    `${layer.padEnd(first)}  ${shape.padEnd(second)}  ${params.padStart(third)}  ${sources}`.trimEnd(),
  );
  const rule = '-'.repeat(first + second + third + fourth + 6);
  const total = countOf(weights);
  const trainable = countOf(weights.filter((weight) => weight.trainable));
  return [
    `Model: "${printable(name)}"`,
    header,
    rule,
    lines.join('\n'),
    rule,
    `Total params: ${grouped(total)}`,
    `Trainable params: ${grouped(trainable)}`,
    `Non-trainable params: ${grouped(total - trainable)}`,
  ]
    .slice(0, isGraph ? -2 : undefined)
    .join('\n');
}
