/** @param {number} count */
export const formatCount = (count) => count.toLocaleString('en');

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @typedef {(number | null)[] | undefined} Shape A graph's tensor may have an unknown rank. */

/** @param {Shape} shape */
export const formatShape = (shape) => `(${shape?.map((size) => size ?? 'None').join(', ') ?? '?'})`;

/** @param {Shape[]} shapes */
export const formatShapes = (shapes) => formatList(shapes.map(formatShape), 6);

/** @param {number} value */
export const formatValue = (value) =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));

/** @param {number} probability */
export const formatPercent = (probability) => `${(probability * 100).toFixed(1)}%`;

/** The first few, and how many more. @param {string[]} items */
export const formatList = (items, most = 4, separator = ', ') =>
  items.slice(0, most).join(separator) +
  (items.length > most ? ` and ${formatCount(items.length - most)} more` : '');

/** An op's name is a path, of which the end says most. @param {string} name @param {number} most */
export const formatName = (name, most) =>
  name.length > most && name.includes('/') ? `…${name.slice(1 - most)}` : name;

/** @param {number} ms */
export const formatTime = (ms) =>
  ms < 1 ? `${(ms * 1000).toFixed(ms < 0.01 ? 1 : 0)} µs` : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;

/** @param {number} bytes */
export const formatBytes = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
