// Usage: node bench/chart.js RESULTS.json... > chart.svg
// Draws each engine's time as a multiple of kerasm's, from the median of the given runs.
import { readFileSync } from 'node:fs';
import { median } from './figures.js';

const ENGINES = [
  ['kerasm', 'kerasm', '#0072b2'],
  ['litert', 'LiteRT.js', '#e69f00'],
  ['onnx', 'ONNX Runtime Web', '#009e73'],
  ['tfjs', 'TensorFlow.js', '#cc79a7'],
];
const [LEFT, TOP, BAR, GROUP, UNIT, LONGEST] = [130, 60, 12, 62, 60, 8];

const runs = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, 'utf8')));
const models = Object.keys(runs[0]);

/**
 * @param {string} model
 * @param {number} row
 */
function group(model, row) {
  const top = TOP + row * GROUP;
  const bars = ENGINES.map(([engine, , colour], at) => {
    const ratio = median(runs.map((run) => run[model][engine].ms / run[model].kerasm.ms));
    const [y, width] = [top + at * BAR, Math.round(Math.min(ratio || 0, LONGEST) * UNIT)];
    const label = ratio
      ? `${ratio.toFixed(ratio < 10 ? 1 : 0)}×${ratio > LONGEST ? ' →' : ''}`
      : 'cannot run it';
    return `<rect x="${LEFT}" y="${y}" width="${width}" height="${BAR - 1}" fill="${colour}"/>
<text x="${LEFT + width + 5}" y="${y + 9}" font-size="10">${label}</text>`;
  });
  return `<text x="${LEFT - 8}" y="${top + 2 * BAR + 4}" text-anchor="end">${model}</text>\n${bars.join('\n')}`;
}

const legend = ENGINES.map(
  ([, name, colour], at) =>
    `<text x="${LEFT + [0, 90, 190, 350][at]}" y="44"><tspan fill="${colour}">■</tspan> ${name}</text>`,
);
const title = 'Time for one prediction, as a multiple of kerasm’s. Shorter is better.';
console.log(`<svg xmlns="http://www.w3.org/2000/svg" width="${LEFT + LONGEST * UNIT + 70}" height="${TOP + models.length * GROUP}" font-family="sans-serif" font-size="13">
<title>${title}</title>
<rect width="100%" height="100%" fill="white"/>
<text x="${LEFT}" y="20">${title}</text>
${[...legend, ...models.map(group)].join('\n')}
</svg>`);
