// A class for each pixel, as one map over the picture.
import { classMap, overlay } from 'kerasm/segmentation';
import { box, canvasOf, contextOf, element, hint } from '../dom.js';
import { formatList, formatPercent } from '../format.js';
import { tile } from './canvas.js';

const MOST_IN_LEGEND = 24;
/** Told apart over most photographs, also by people who confuse red and green. */
const COLORS = [
  [0, 114, 178],
  [230, 159, 0],
  [0, 158, 115],
  [204, 121, 167],
  [240, 228, 66],
  [213, 94, 0],
  [86, 180, 233],
  [120, 60, 200],
  [255, 255, 255],
  [120, 70, 20],
];

/**
 * Where each class has a sigmoid of its own, a pixel may have none. That becomes class 0.
 * @param {Float64Array} values @param {number} classes
 */
function withNone(values, classes) {
  const width = classes + 1;
  return Float64Array.from({ length: (values.length / classes) * width }, (_, at) =>
    at % width ? values[at - Math.ceil(at / width)] : 0.5,
  );
}

/**
 * The name of each class of the map, where `hasNone` puts one for no class first.
 * @param {string[]} names @param {number} channels @param {boolean} hasNone
 */
function legendOf(names, channels, hasNone) {
  if (channels === 1 && (!hasNone || names.length === 2)) return names;
  const unnamed =
    channels === 1 ? ['Found'] : Array.from({ length: channels }, (_, at) => `Class ${at}`);
  return [...(hasNone ? ['Nothing'] : []), ...(names.length === channels ? names : unnamed)];
}

/**
 * @param {import('kerasm/segmentation').ClassMap} map
 * @param {(number[] | null)[]} colors
 * @param {ImageData} [picture]
 */
function drawOver(map, colors, picture) {
  const { data } = overlay(map, { colors, opacity: picture ? 0.55 : 1 });
  const mask = canvasOf(new ImageData(data, map.width));
  if (!picture) return mask;
  const context = Object.assign(contextOf(canvasOf(picture)), { imageSmoothingEnabled: false });
  context.drawImage(mask, 0, 0, picture.width, picture.height);
  return context.canvas;
}

/**
 * @param {Float64Array} values With the classes last.
 * @param {number[]} size Height, width and channels.
 * @param {'exclusive' | 'independent' | 'logit' | 'index'} kind
 * @param {import('./tensor.js').Reading} reading
 * @returns {import('./tensor.js').View}
 */
export function segmentsView(values, [height, width, channels], kind, { names, picture }) {
  const hasNone = kind === 'independent' || kind === 'logit';
  const scores = hasNone && channels > 1 ? withNone(values, channels) : values;
  const data = kind === 'index' ? Int32Array.from(scores) : scores;
  const shape = [1, height, width, data.length / (height * width)];
  const map = classMap({ data, shape }, { threshold: kind === 'logit' ? 0 : 0.5 });
  /** @type {Map<number, number>} */
  const areas = new Map();
  for (const index of map.data) areas.set(index, (areas.get(index) ?? 0) + 1);

  const legend = legendOf(names, channels, hasNone);
  /** @type {(number[] | null)[]} */
  const colors = [];
  const found = [...areas]
    .sort((a, b) => b[1] - a[1])
    .map(([index, area]) => {
      colors[index] = hasNone && !index ? null : (COLORS[index % COLORS.length] ?? null);
      const share = formatPercent(area / map.data.length);
      return { color: colors[index], text: `${legend[index] ?? `Class ${index}`} ${share}` };
    });
  const items = found.slice(0, MOST_IN_LEGEND).map(({ color, text }) => {
    const swatch = element('span', { className: 'swatch' });
    if (color) swatch.style.background = `rgb(${color})`;
    return element('li', {}, swatch, text);
  });
  const rule = hasNone
    ? 'Coloured pixels have a probability above 50%.'
    : 'Each pixel has its likeliest class.';
  const key = box('key', element('ul', { className: 'legend' }, ...items), hint(rule));
  const coloured = found.flatMap(({ color, text }) => (color ? text : []));
  return {
    parts: [tile('Classes', drawOver(map, colors, picture)), key],
    answer: coloured.length ? `Area: ${formatList(coloured, 3)}` : 'Nothing found',
  };
}
