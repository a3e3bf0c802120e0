// NumPy's .npy format.
import { inputError, plural, quote } from '../terminal.js';
import { inBlocks } from './batches.js';
import { at, checkedValue, fittedShape, knownSize, widthOf } from './rows.js';

/** @typedef {import('./source.js').Source} Source */
/** @typedef {import('./rows.js').Input} Input */

export const NPY_MAGIC = '\x93NUMPY';

const BLOCK_BYTES = 1 << 16;

const ARRAYS = {
  f2: Uint16Array,
  f4: Float32Array,
  f8: Float64Array,
  i1: Int8Array,
  i2: Int16Array,
  i4: Int32Array,
  i8: BigInt64Array,
  u1: Uint8Array,
  u2: Uint16Array,
  u4: Uint32Array,
  u8: BigUint64Array,
  b1: Uint8Array,
};

/** @param {number} bits */
function fromHalf(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = (bits & 1023) / 1024;
  const finite = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  const special = fraction ? Number.NaN : Number.POSITIVE_INFINITY;
  return (bits >> 15 ? -1 : 1) * (exponent === 31 ? special : finite);
}

/**
 * The size of one item, and a function from the bytes of some to their values. It may change them.
 * @param {string} descr
 * @returns {{size: number, decode(bytes: Buffer): any}}
 */
function itemType(descr) {
  const [, order, kind, digits] = /^([<>|=]?)([a-zA-Z])([1-9]\d{0,7})$/.exec(descr) ?? [];
  const Type =
    kind === 'U' ? Uint32Array : ARRAYS[/** @type {keyof typeof ARRAYS} */ (kind + digits)];
  const length = Number(digits);
  const view = (/** @type {Buffer} */ bytes) => {
    const width = /** @type {2 | 4 | 8} */ (Type.BYTES_PER_ELEMENT);
    const aligned = bytes.byteOffset % width ? Buffer.from(new Uint8Array(bytes).buffer) : bytes;
    if (order === '>' && width > 1) aligned[/** @type {'swap16'} */ (`swap${8 * width}`)]();
    return new Type(
      /** @type {ArrayBuffer} */ (aligned.buffer),
      aligned.byteOffset,
      aligned.length / width,
    );
  };
  if (kind === 'U' || kind === 'S') {
    const size = kind === 'U' ? 4 * length : length;
    const toText = (/** @type {Buffer} */ bytes) =>
      kind === 'S'
        ? bytes.toString()
        : Array.from(/** @type {Uint32Array} */ (view(bytes)), character).join('');
    const decode = (/** @type {Buffer} */ bytes) =>
      Array.from({ length: bytes.length / size }, (_, item) =>
        unpadded(toText(bytes.subarray(item * size, (item + 1) * size))),
      );
    return { size, decode };
  }
  if (!Type) {
    throw inputError(
      `cannot read the dtype ${quote(descr)}: save with astype("float32") or astype(str).`,
    );
  }
  const halves = (/** @type {Buffer} */ bytes) =>
    Float32Array.from(/** @type {Uint16Array} */ (view(bytes)), fromHalf);
  return { size: length, decode: kind + digits === 'f2' ? halves : view };
}

/** @param {number} code */
const character = (code) => (code <= 0x10ffff ? String.fromCodePoint(code) : '\ufffd');

/** @param {string} text */
function unpadded(text) {
  let end = text.length;
  while (text[end - 1] === '\0') end--;
  return text.slice(0, end);
}

/** @param {Source} source */
async function readHeader(source) {
  const start = await source.take(8);
  const field = await source.take(start[6] === 1 ? 2 : 4);
  const length = field.length ? field.readUIntLE(0, field.length) : 0;
  const text = (await source.take(Math.min(length, 1 << 16))).toString('latin1');
  const descr = /'descr':\s*(?:'([^']*)'|\[)/.exec(text);
  const shape = /'shape':\s*\(([\dL,\s]*)\)/.exec(text);
  if (!descr || !shape || text.length !== length) throw source.error('its .npy header is damaged.');
  return {
    descr: descr[1] ?? 'structured',
    shape: (shape[1].match(/\d+/g) ?? []).map(Number),
    isByColumn: /'fortran_order':\s*True/.test(text),
  };
}

/**
 * Whether the array is one row that lacks its batch axis.
 * @param {number[]} shape
 * @param {Input} input
 */
function isOneRow(shape, input) {
  const width = widthOf(input);
  if (width === undefined) return shape.length === 1;
  return shape.length === 0 || (knownSize(shape) === width && shape[0] !== 1);
}

/**
 * Reorders the items of a Fortran-ordered array, whose first index changes fastest.
 * @param {Buffer} bytes
 * @param {number[]} shape
 * @param {number} size
 */
function byRow(bytes, shape, size) {
  const ordered = Buffer.alloc(bytes.length);
  const strides = shape.map((_, axis) => knownSize(shape.slice(axis + 1)) * size);
  for (let from = 0; from < bytes.length; from += size) {
    let to = 0;
    for (let axis = 0, rest = from / size; axis < shape.length; axis++) {
      to += (rest % shape[axis]) * strides[axis];
      rest = Math.floor(rest / shape[axis]);
    }
    for (let byte = 0; byte < size; byte++) ordered[to + byte] = bytes[from + byte];
  }
  return ordered;
}

/** @type {import('./inputs.js').Reader} */
export async function* npyRows(source, [input]) {
  const header = await readHeader(source);
  const { size, decode } = at(source, '', () => itemType(header.descr));
  const [rows, ...stored] = isOneRow(header.shape, input) ? [1, ...header.shape] : header.shape;
  const shape = at(source, '', () => fittedShape(stored, input));
  const rowBytes = knownSize(shape) * size;
  if (!rowBytes) return;
  const cutOff = (/** @type {number} */ found) =>
    source.error(`it is cut off: expected ${plural(rows, 'row')}, but found ${found}.`);
  let whole;
  if (header.isByColumn) {
    const bytes = await source.take(rows * rowBytes);
    if (bytes.length < rows * rowBytes) throw cutOff(Math.floor(bytes.length / rowBytes));
    whole = byRow(bytes, header.shape, size);
  }
  const needsNoCheck = /f|[biu][124]/.test(header.descr) && /float/.test(input.dtype);
  const width = knownSize(shape);
  for (let done = 0; done < rows; ) {
    const wanted = Math.min(rows - done, Math.ceil(BLOCK_BYTES / rowBytes)) * rowBytes;
    const bytes =
      whole?.subarray(done * rowBytes, done * rowBytes + wanted) ?? (await source.take(wanted));
    const count = Math.floor(bytes.length / rowBytes);
    const values = decode(bytes.subarray(0, count * rowBytes));
    const checkedRow = (/** @type {number} */ row) =>
      at(source, `row ${done + row + 1}`, () => {
        const data = [];
        for (let item = row * width; item < (row + 1) * width; item++) {
          data.push(checkedValue(values[item], input));
        }
        return { count: 1, tensors: [{ data, shape }] };
      });
    if (needsNoCheck && count) yield { count, tensors: [{ data: values, shape }] };
    else yield* inBlocks(Array(count).keys(), checkedRow);
    done += count;
    if (bytes.length < wanted) throw cutOff(done);
  }
}
