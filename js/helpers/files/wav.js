// WAV files, scaled as tf.audio.decode_wav scales them: 16 bits by 1/32768.
import { KerasmError } from '../../engine/errors.js';
import { checkBytes } from '../checks.js';
import { damaged, tagAt, viewOf } from './bytes.js';

const [INTEGER, FLOAT, A_LAW, MU_LAW, EXTENSIBLE] = [1, 3, 6, 7, 0xfffe];

/** G.711 stores a sign, three bits of exponent and four of mantissa. @param {number} byte */
function fromALaw(byte) {
  const [exponent, mantissa] = [((byte ^ 0x55) >> 4) & 7, (byte ^ 0x55) & 15];
  const level = exponent ? (mantissa * 16 + 264) << (exponent - 1) : mantissa * 16 + 8;
  return byte & 0x80 ? level : -level;
}

/** @param {number} byte */
function fromMuLaw(byte) {
  const level = ((~byte & 15) * 8 + 132) << ((~byte >> 4) & 7);
  return byte & 0x80 ? level - 132 : 132 - level;
}

/** @type {Record<number, Record<number, (view: DataView, at: number) => number>>} By encoding, then bytes. */
const SAMPLE_READERS = {
  [INTEGER]: {
    1: (view, at) => (view.getUint8(at) - 128) / 2 ** 7,
    2: (view, at) => view.getInt16(at, true) / 2 ** 15,
    3: (view, at) => (view.getInt16(at + 1, true) * 256 + view.getUint8(at)) / 2 ** 23,
    4: (view, at) => view.getInt32(at, true) / 2 ** 31,
  },
  [FLOAT]: {
    4: (view, at) => view.getFloat32(at, true),
    8: (view, at) => view.getFloat64(at, true),
  },
  [A_LAW]: { 1: (view, at) => fromALaw(view.getUint8(at)) / 2 ** 15 },
  [MU_LAW]: { 1: (view, at) => fromMuLaw(view.getUint8(at)) / 2 ** 15 },
};

/** What a program that wrote to a pipe leaves for the size that it did not know. @param {number} size */
const isUnknownSize = (size) => size === 0 || size >= 0x7fff0000;

/** @param {Uint8Array} bytes */
function findChunks(bytes) {
  const view = viewOf(bytes);
  let format;
  for (let at = 12; at + 8 <= bytes.length; ) {
    const [tag, size, start] = [tagAt(bytes, at), view.getUint32(at + 4, true), at + 8];
    const end = tag === 'data' && isUnknownSize(size) ? bytes.length : start + size;
    if (end > bytes.length) break;
    if (tag === 'fmt ' && size >= 16) format = viewOf(bytes.subarray(start, end));
    if (tag === 'data' && format) return { format, data: viewOf(bytes.subarray(start, end)) };
    at = end + (size % 2);
  }
  throw damaged('WAV');
}

/**
 * @param {Uint8Array} bytes
 * @returns {import('../audio.js').Sound}
 */
export function decodeWav(bytes) {
  if (tagAt(bytes, 0) !== 'RIFF') {
    throw new KerasmError(
      'unsupported',
      'Only WAV files that start with RIFF are read, not RIFX or RF64.',
    );
  }
  const { format, data } = findChunks(bytes);
  const wordAt = (/** @type {number} */ at) => format.getUint16(at, true);
  const encoding = wordAt(0) === EXTENSIBLE && format.byteLength >= 26 ? wordAt(24) : wordAt(0);
  const [count, sampleRate, bits] = [wordAt(2), format.getUint32(4, true), wordAt(14)];
  const width = Math.ceil(bits / 8);
  const read = SAMPLE_READERS[encoding]?.[width];
  if (!read) {
    throw new KerasmError(
      'unsupported',
      `The WAV file has the encoding ${encoding}, with ${bits} bits. Save it as PCM or floats.`,
    );
  }
  if (!count || !sampleRate || wordAt(12) !== count * width) throw damaged('WAV');
  const length = Math.floor(data.byteLength / (count * width));
  checkBytes(length * count * 4, 'A sound');
  const channels = Array.from({ length: count }, (_, channel) => {
    const samples = new Float32Array(length);
    for (let at = 0; at < length; at++) samples[at] = read(data, (at * count + channel) * width);
    return samples;
  });
  return { channels, sampleRate };
}
