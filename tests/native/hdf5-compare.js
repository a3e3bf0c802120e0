// Usage: node hdf5-compare.js DUMP_PROGRAM FOLDER...
// Reads every HDF5 file in the folders, also those inside .keras and .gz files, with our reader and
// with the HDF5 library, and compares their groups, text attributes, shapes and values.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { crc32, gunzipSync } from 'node:zlib';
import h5wasm from 'h5wasm/node';
import { unzip } from '../support/zip.js';

const [program, ...folders] = process.argv.slice(2);
const SIGNATURE = Buffer.from('\x89HDF\r\n\x1a\n', 'latin1');
const [INTEGER, FLOAT, STRING, OPAQUE, ENUMERATED] = [0, 1, 3, 5, 8];
const LZF = 32000;
const Module = await h5wasm.ready;

function hdf5Bytes(path) {
  let bytes = readFileSync(path);
  if (path.endsWith('.gz')) bytes = gunzipSync(bytes);
  if (bytes.toString('latin1', 0, 2) === 'PK') {
    const members = Object.entries(unzip(bytes));
    bytes = members.find(([name]) => name.endsWith('.h5'))?.[1];
  }
  return bytes?.subarray(0, 4096).includes(SIGNATURE) ? bytes : undefined;
}

function halfToFloat(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, (bits & 1023) / 1024];
  const finite = exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14;
  return (bits >> 15 ? -1 : 1) * (exponent < 31 ? finite : fraction ? Number.NaN : Infinity);
}

/** The library gives little-endian bytes. It has no JavaScript types for some of them. */
function valuesOf(dataset) {
  const { type, size, signed, shape, total_size: count } = dataset.metadata;
  if (![INTEGER, FLOAT, OPAQUE, ENUMERATED].includes(type)) return undefined;
  if (!count) return new Float32Array(0);
  const address = Module._malloc(count * size);
  Module.get_dataset_data(dataset.file_id, dataset.path, null, null, null, BigInt(address));
  const view = new DataView(Module.HEAPU8.slice(address, address + count * size).buffer);
  Module._free(address);
  const integer = `${size === 8 ? 'Big' : ''}${signed ? 'Int' : 'Uint'}${8 * size}`;
  const bfloat = (bits) => new Float32Array(Uint32Array.of(bits << 16).buffer)[0];
  const read = (at) => {
    if (type === OPAQUE) return bfloat(view.getUint16(at, true));
    if (type === FLOAT && size === 2) return halfToFloat(view.getUint16(at, true));
    return Number(view[`get${type === FLOAT ? `Float${8 * size}` : integer}`](at, true));
  };
  assert.equal(
    count,
    shape.reduce((a, b) => a * b, 1),
  );
  const values = new Float32Array(count).map((_, index) => read(index * size));
  return values.map((value) => (Number.isNaN(value) ? 0.5 : value));
}

function describe(object, names) {
  const texts = new Map();
  for (const [name, attribute] of Object.entries(object.attrs)) {
    if (attribute.metadata.type !== STRING) continue;
    names.add(name);
    // Keras puts UTF-8 in strings that are marked as ASCII, and h5wasm then gives the raw bytes.
    const decode = (text) =>
      attribute.metadata.cset ? text : Buffer.from(text, 'latin1').toString();
    texts.set(name, [attribute.value].flat().map(decode));
  }
  const found = { texts: [...texts.keys()].sort().flatMap((name) => texts.get(name)), members: {} };
  for (const key of object.keys?.() ?? []) found.members[key] = describe(object.get(key), names);
  if (object.type !== 'Dataset') return found;
  // h5wasm has no LZF, so the fixtures hold the same values again, compressed otherwise.
  const isLzf = object.filters.some((filter) => filter.id === LZF);
  const values = valuesOf(isLzf ? object.parent.get('one chunk') : object);
  return { ...found, shape: object.shape, ...(values && { crc: crc32(values) }) };
}

const scratch = mkdtempSync(join(tmpdir(), 'kerasm-'));
const copy = join(scratch, 'file.h5');
let compared = 0;
try {
  for (const folder of folders) {
    for (const name of readdirSync(folder, { recursive: true })) {
      const isIntact = !/refusals|finding/.test(name);
      const bytes =
        isIntact && /\.(h5|hdf5|keras|gz)$/i.test(name) && hdf5Bytes(join(folder, name));
      if (!bytes) continue;
      writeFileSync(copy, bytes);
      const file = new h5wasm.File(copy, 'r');
      const names = new Set();
      const expected = describe(file, names);
      file.close();
      const ours = spawnSync(program, [copy, ...[...names].sort()], { maxBuffer: 1 << 30 });
      assert.equal(ours.status, 0, `${name}: ${ours.stdout}${ours.stderr}`);
      assert.deepEqual(JSON.parse(ours.stdout), expected, `${name} differs`);
      compared++;
    }
  }
} finally {
  rmSync(scratch, { recursive: true });
}
assert(compared > 0, 'no HDF5 file was found');
console.log(`${compared} HDF5 files read the same as with h5wasm`);
