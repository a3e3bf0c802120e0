// Posting a view clones the whole of its buffer, however little of that it shows.
import { isFrame } from './images.js';

/** @param {any} view */
function copyOf(view) {
  const { buffer } = new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
  // By tag, since a subclass such as Node's Buffer has another constructor.
  return new /** @type {any} */ (globalThis)[view[Symbol.toStringTag]](buffer);
}

/** @param {unknown} value */
const tagOf = (value) => Object.prototype.toString.call(value).slice(8, -1);

/** @type {(value: unknown) => boolean} */
const isObject = (value) => typeof value === 'object';

/** Shared memory is never cloned. @param {ArrayBufferView} view */
const isPartial = ({ buffer, byteLength }) =>
  byteLength < buffer.byteLength && tagOf(buffer) === 'ArrayBuffer';

/**
 * The arguments for `postMessage`: the message with a copy in place of each view of part of a
 * buffer, and what is to be moved: those copies' buffers, and any frames.
 * @param {unknown} message
 * @returns {[unknown, Transferable[]]}
 */
export function trimmed(message) {
  /** @type {Transferable[]} */
  const moved = [];
  const copies = new Map();
  /** @type {(item: any) => unknown} */
  const visit = (item) => {
    if (!isObject(item)) return item;
    if (copies.has(item)) return copies.get(item);
    if (isFrame(item)) {
      copies.set(item, item);
      moved.push(item);
    } else if (ArrayBuffer.isView(item) && isPartial(item)) {
      copies.set(item, copyOf(item));
      moved.push(copies.get(item).buffer);
    } else if (Array.isArray(item) ? item.some(isObject) : tagOf(item) === 'Object') {
      const copy = Array.isArray(item) ? Array(item.length) : Object.create(null);
      copies.set(item, copy);
      for (const key of Object.keys(item)) copy[key] = visit(item[key]);
    }
    return copies.get(item) ?? item;
  };
  return [visit(message), moved];
}
