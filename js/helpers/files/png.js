// PNG through LodePNG.
import code from '@cwasm/lodepng/lodepng.wasm';
import { checkBytes } from '../checks.js';
import { damaged, tagAt, viewOf } from './bytes.js';
import { startCodec } from './codec.js';

/** @typedef {{type: string, whole: Uint8Array, content: Uint8Array}} Chunk */

const FIRST_CHUNK = 8;
const [GREY, GREY_AND_ALPHA] = [0, 4];
/** Where IHDR's content has these. */
const [DEPTH, COLOUR_TYPE] = [8, 9];
/** Compressed bytes inflated at a time. One piece can grow a thousandfold before it is counted. */
const INFLATE_STEP = 16384;

/** Those that bear on the pixels. A fault in any other then costs nothing. @param {Uint8Array} bytes */
function chunksOf(bytes) {
  const view = viewOf(bytes);
  /** @type {Chunk[]} */
  const chunks = [];
  for (let at = FIRST_CHUNK; at + 12 <= bytes.length; ) {
    const type = tagAt(bytes, at + 4);
    const end = at + 12 + view.getUint32(at);
    if (/IHDR|PLTE|tRNS|IDAT|IEND|eXIf/.test(type)) {
      chunks.push({
        type,
        whole: bytes.subarray(at, end),
        content: bytes.subarray(at + 8, end - 4),
      });
    }
    if (type === 'IEND' && chunks[0].type === 'IHDR' && chunks[0].content.length === 13)
      return chunks;
    at = end;
  }
  throw damaged('PNG');
}

/**
 * LodePNG inflates all that it is given before it looks at the size.
 * @param {Chunk[]} chunks
 * @param {number} most
 */
async function checkInflatedSize(chunks, most) {
  const { readable, writable } = new DecompressionStream('deflate');
  const writer = writable.getWriter();
  const feed = async () => {
    for (const { content } of chunks.filter(({ type }) => type === 'IDAT')) {
      for (let at = 0; at < content.length; at += INFLATE_STEP) {
        await writer.write(content.slice(at, at + INFLATE_STEP));
      }
    }
    await writer.close();
  };
  feed().catch(() => {});
  const reader = readable.getReader();
  for (let size = 0; size <= most; ) {
    const piece = await reader.read().catch(() => {}); // LodePNG judges a faulty stream.
    if (!piece?.value) return;
    size += piece.value.length;
  }
  await reader.cancel();
  throw damaged('PNG');
}

/** @param {Uint8Array} bytes */
function crc32(bytes) {
  let crc = -1;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc;
}

/**
 * LodePNG gives only the high byte of 16, but Pillow keeps both for grey. Such a file is laid out
 * as one of 8-bit grey and alpha, so with that header the low byte comes back as the alpha.
 * @param {Chunk[]} chunks
 */
function asGreyAndAlpha([header, ...others]) {
  const whole = header.whole.slice();
  whole.set([8, GREY_AND_ALPHA], 8 + DEPTH);
  viewOf(whole).setInt32(whole.length - 4, crc32(whole.subarray(4, -4)));
  return [{ ...header, whole }, ...others.filter(({ type }) => type !== 'tRNS')];
}

/** @type {import('./picture.js').Decoder} */
export async function decode(bytes) {
  const chunks = chunksOf(bytes);
  const header = viewOf(chunks[0].content);
  const [width, height] = [header.getUint32(0), header.getUint32(4)];
  checkBytes(width * height * 4);
  // A pixel takes at most 8 bytes, and the passes of an interlaced row 4 more.
  await checkInflatedSize(chunks, (width * 8 + 4) * height);
  const isDeepGrey = header.getUint8(DEPTH) === 16 && header.getUint8(COLOUR_TYPE) === GREY;
  const parts = (isDeepGrey ? asGreyAndAlpha(chunks) : chunks).map(({ whole }) => whole);

  const { exports, allocate, bytesAt, copyIn } = await startCodec(code);
  const results = allocate(12);
  const file = copyIn([bytes.subarray(0, FIRST_CHUNK), ...parts]);
  if (exports.lodepng_decode32(results, results + 4, results + 8, ...file)) throw damaged('PNG');
  const data = bytesAt(viewOf(bytesAt(results, 4)).getUint32(0, true), width * height * 4);
  const exif = chunks.find(({ type }) => type === 'eXIf')?.content;
  return { data, width, height, exif, isDeepGrey };
}
