// JPEG through libjpeg-turbo, which Pillow uses too, so the pixels are the same.
import code from '@cwasm/jpeg-turbo/jpeg-turbo.wasm';
import { KerasmError } from '../../engine/errors.js';
import { checkBytes } from '../checks.js';
import { damaged, tagAt } from './bytes.js';
import { startCodec } from './codec.js';

const [APP1, START_OF_SCAN, END_OF_IMAGE] = [0xe1, 0xda, 0xd9];
/** The markers that start a frame; three others lie among them. @param {number} marker */
const isFrame = (marker) => marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker);

/** TurboJPEG's pixel formats. */
const [RGBA, CMYK] = [7, 11];

/** The library jumps out on an error that it cannot decode past. */
function fail() {
  throw damaged('JPEG');
}

const IMPORTS = {
  env: { setjmp: () => 0, longjmp: fail },
  wasi_snapshot_preview1: {
    environ_sizes_get: () => 0,
    environ_get: fail,
    proc_exit: fail,
    fd_close: fail,
    fd_seek: fail,
    fd_write: fail,
  },
};

/**
 * The library would fill what is missing of a file with grey.
 * @param {Uint8Array} bytes
 * @param {number} scan Where the first one starts.
 */
function hasEnd(bytes, scan) {
  for (let at = bytes.length - 2; at > scan; at--) {
    if (bytes[at] === 0xff && bytes[at + 1] === END_OF_IMAGE) return true;
  }
  return false;
}

/** @param {Uint8Array} bytes */
function readHeader(bytes) {
  const wordAt = (/** @type {number} */ at) => (bytes[at] << 8) | bytes[at + 1];
  let frame;
  let exif;
  for (let at = 2; at + 4 < bytes.length; ) {
    const marker = bytes[at + 1];
    if (bytes[at] !== 0xff || marker === 0xff || marker === 0) {
      at++; // padding
      continue;
    }
    const end = at + 2 + wordAt(at + 2);
    if (marker === START_OF_SCAN && frame && hasEnd(bytes, at)) return { ...frame, exif };
    if (marker === START_OF_SCAN) break;
    if (marker === APP1 && tagAt(bytes, at + 4) === 'Exif') exif ??= bytes.subarray(at + 10, end);
    if (isFrame(marker)) {
      const [depth, components] = [bytes[at + 4], bytes[at + 9]];
      frame ??= { depth, height: wordAt(at + 5), width: wordAt(at + 7), components };
    }
    at = end;
  }
  throw damaged('JPEG');
}

/** To RGBA with no colour profile, as Pillow does. Files hold 255 for no ink. @param {Uint8Array} data */
function mixInks(data) {
  for (let at = 0; at < data.length; at += 4) {
    for (let ink = at; ink < at + 3; ink++)
      data[ink] = Math.round((data[ink] * data[at + 3]) / 255);
    data[at + 3] = 255;
  }
}

/** @type {import('./picture.js').Decoder} */
export async function decode(bytes) {
  const { depth, width, height, components, exif } = readHeader(bytes);
  if (depth !== 8) {
    throw new KerasmError(
      'unsupported',
      `The JPEG file has ${depth} bits a sample; only 8 are read.`,
    );
  }
  const size = width * height * 4;
  checkBytes(size);
  if (!size) throw damaged('JPEG');

  const { exports, allocate, bytesAt, copyIn } = await startCodec(code, IMPORTS);
  const out = allocate(size);
  const format = components === 4 ? CMYK : RGBA;
  const file = copyIn([bytes]);
  // Its result tells only of warnings, such as stray bytes, which Pillow passes over too.
  exports.tjDecompress2(exports.tjInitDecompress(), ...file, out, width, 0, height, format, 0);
  const data = bytesAt(out, size);
  if (format === CMYK) mixInks(data);
  return { data, width, height, exif };
}
