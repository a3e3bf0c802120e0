/** @param {number} count */
export const formatCount = (count) => count.toLocaleString('en');

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {(number | null)[]} shape */
export const formatShape = (shape) => `(${shape.map((size) => size ?? 'None').join(', ')})`;

/** @param {(number | null)[][]} shapes */
export const formatShapes = (shapes) => shapes.map(formatShape).join(', ');

/** @param {number} value */
export const formatValue = (value) =>
  String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));

/** @param {number} ms */
export const formatTime = (ms) =>
  ms < 1 ? `${(ms * 1000).toFixed(ms < 0.01 ? 1 : 0)} µs` : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;

/** @param {number} bytes */
export const formatBytes = (bytes) =>
  bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
