// Picture and sound files, with what Keras reads from them, and writers of simple ones.
import { readFileSync } from 'node:fs';
import { crc32, deflateSync, gunzipSync } from 'node:zlib';
import { samples } from './digits.js';

const floatsOf = (base64) =>
  new Float32Array(Uint8Array.from(Buffer.from(base64, 'base64')).buffer);

function revive(key, value) {
  if (key === 'file') return Buffer.from(value, 'base64');
  if (!value?.base64) return value;
  const { options, shape, base64 } = value;
  return { options, expected: { data: floatsOf(base64), shape, dtype: 'float32' } };
}

const record = readFileSync(new URL('../helpers/fixtures/media.json.gz', import.meta.url));

/** By name: `{file, cases: [{options, expected}]}`. */
export const { pictures, sounds } = JSON.parse(gunzipSync(record), revive);

function pngChunk(type, content) {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), content, Buffer.alloc(4)]);
  chunk.writeUint32BE(content.length);
  chunk.writeUint32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

/** A grey PNG of a list of rows. `claimed` is the size that its header gives. */
export function greyPng(rows, claimed = [rows[0].length, rows.length]) {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 0, 0, 0, 0]);
  for (const [at, size] of claimed.entries()) header.writeUint32BE(size, at * 4);
  const lines = rows.flatMap((row) => [Buffer.of(0), Buffer.from(row)]);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    pngChunk('IHDR', header),
    pngChunk('IDAT', deflateSync(Buffer.concat(lines))),
    pngChunk('IEND', Buffer.alloc(0)),
  ]);
}

/** One of the held-out digits, as a file. */
export const digitPng = (index) =>
  greyPng(Array.from({ length: 28 }, (_, y) => samples[index].pixels.slice(y * 28, y * 28 + 28)));

/** A 16-bit WAV of one channel, from levels between -1 and 1. */
export function monoWav(levels, sampleRate) {
  const data = Buffer.from(Int16Array.from(levels, (level) => level * 32768).buffer);
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  return Buffer.concat([
    Buffer.from('RIFF'),
    words(36 + data.length),
    Buffer.from('WAVEfmt '),
    words(16, 0x10001, sampleRate, sampleRate * 2, 0x100002),
    Buffer.from('data'),
    words(data.length),
    data,
  ]);
}
