// Failures, text and progress as a terminal shows them.
import { KerasmError } from '../engine/errors.js';

/** The command line itself is wrong. @param {string} message */
export const usageError = (message) => new KerasmError('usage', message);

/** @param {string} message */
export const inputError = (message) => new KerasmError('bad-input', message);

/** Controls that a terminal would obey, and marks that reorder text. Tabs and line feeds stay. */
const UNPRINTABLE = /(?![\t\n])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** Escapes as JSON does, so JSON stays valid. @param {string} text */
export const printable = (text) =>
  text.replace(UNPRINTABLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** Names `loadModel`'s options as flags. @param {string} message */
export const withFlags = (message) =>
  message.replace(/`(weights|python|architecture|signature)`/g, '--$1');

/** A name or value from a file, for a message. @param {unknown} value */
export function quote(value) {
  const text = String(value);
  return JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text);
}

/** @param {string} text */
export const print = (text) => process.stdout.write(`${printable(text)}\n`);

/** @param {readonly (number | null)[]} shape */
export const shapeText = (shape) => `[${shape.map(String).join(', ')}]`;

/**
 * @param {number} count
 * @param {string} noun
 */
export const plural = (count, noun) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} value */
export const rounded = (value) => Number(value.toPrecision(3));

/** One line on standard error, redrawn in place. It shows only on a terminal. */
export class Progress {
  #drawnAt = Number.NEGATIVE_INFINITY;
  #isOn;

  constructor(isWanted = true) {
    this.#isOn = isWanted && process.stderr.isTTY;
  }

  /**
   * @param {string} text
   * @param {number} share From 0 to 1, or NaN when unknown.
   */
  show(text, share) {
    if (!this.#isOn || performance.now() - this.#drawnAt < 100) return;
    this.#drawnAt = performance.now();
    const percent = Number.isFinite(share) ? ` (${Math.floor(100 * Math.min(share, 1))}%)` : '';
    process.stderr.write(`\r\x1b[K${text}${percent}`);
  }

  clear() {
    if (Number.isFinite(this.#drawnAt)) process.stderr.write('\r\x1b[K');
  }
}
