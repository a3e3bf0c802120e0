// A file just past each limit. `make` takes a test's context, for its temporary folders.
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import h5wasm from 'h5wasm/node';
import { zip } from '../support/zip.js';
import { folderWith, sequential } from './fixtures.js';

/** Its length takes no room on disk. */
function sparseFile(t, size) {
  const path = join(folderWith(t, { model: '{' }), 'model');
  truncateSync(path, size);
  return path;
}

const wrap = (times, inner, around) => (times ? wrap(times - 1, around(inner), around) : inner);
const json = (value) => Buffer.from(JSON.stringify(value));
const bomb = (size, name = 'model.h5') =>
  zip(
    { [name]: Buffer.alloc(8 << 20, '{') },
    { deflate: true, zip64: true, claims: { [name]: { size } } },
  );

function manyLayers(count) {
  const [before, after] = JSON.stringify(sequential([1], [])).split(/(?=]}}$)/);
  const layer = (at) => `,{"class_name":"ReLU","config":{"name":"r${at}","trainable":true}}`;
  return Buffer.from(before + Array.from({ length: count }, (_, at) => layer(at)).join('') + after);
}

await h5wasm.ready;

function legacyFile(t, config) {
  const path = join(folderWith(t, {}), 'model.h5');
  const file = new h5wasm.File(path, 'w');
  file.create_attribute('model_config', String(config));
  file.close();
  return path;
}

function manyShards(count) {
  const paths = Array.from({ length: count }, (_, at) => `shard${at}`);
  const manifest = {
    modelTopology: sequential([1], []),
    weightsManifest: [{ paths, weights: [] }],
  };
  return json(manifest);
}

function nestedModels(depth) {
  const around = (inner) => sequential([1], [['Sequential', inner.config]]);
  return json(wrap(depth, sequential([1], [['ReLU', {}]]), around));
}

const past = (name, make, message, code = 'limit', options = {}) => ({
  name,
  make,
  message,
  code,
  options,
});

export const PAST_LIMITS = [
  past('file size', (t) => sparseFile(t, 17 * 2 ** 30), /16 GiB/),
  past('JSON size', (t) => sparseFile(t, 2 ** 28 + 1), /256 MiB/),
  past('JSON size, in an archive', () => bomb(2 ** 28 + 1, 'config.json'), /256 MiB/),
  past('inflated size', () => bomb(2 ** 32 + 1), /4 GiB/),
  past('inflated size, understated', () => bomb(1000), /compressed data/, 'bad-file'),
  past('inflated size, past maxMemory', () => bomb(8 << 20), /maxMemory/, 'out-of-memory', {
    maxMemory: 1e6,
  }),
  past('archives in archives', () => wrap(4, '{}', (inner) => zip({ inner })), /nests archives/),
  past('shards', (t) => folderWith(t, { 'model.json': manyShards(10001) }), /limit of 10000/),
  past('nested models', () => nestedModels(40), /nest/),
  past('nested JSON', () => Buffer.alloc(1 << 20, '['), /nest/, 'bad-file'),
  past('layers', () => manyLayers(100001), /100000/),
  past('layers, in a legacy file', (t) => legacyFile(t, manyLayers(100001)), /has more layers/),
  past('tensor size', () => json(sequential([40000], [['Dense', { units: 40000 }]])), /limit/),
  past(
    'tensor rank',
    () => json(sequential(Array(8).fill(1), [['ReLU', {}]])),
    /axes|rank|dimensions/,
  ),
];
