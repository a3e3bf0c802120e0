// What is known about the chosen layer.
import { element } from '../dom.js';
import { formatCount, formatShapes, formatTime } from '../format.js';

/** @typedef {import('../worker/times.js').LayerTime} LayerTime */

/** @param {LayerTime | undefined} time */
export function describeTime(time) {
  if (!time) return '';
  return time.ms ? formatTime(time.ms) : (time.note ?? 'none');
}

/** @param {import('../worker/describe.js').LayerInfo} layer @param {LayerTime | undefined} time */
export function layerFacts(layer, time) {
  const facts = Object.entries({
    Type: layer.className,
    Input: formatShapes(layer.inputShapes),
    Output: formatShapes(layer.outputShapes),
    Parameters: formatCount(layer.parameters),
    Time: describeTime(time),
  }).filter(([, text]) => text);
  return facts.flatMap(([term, text]) => [element('dt', {}, term), element('dd', {}, text)]);
}
