// Files that cannot be loaded are refused, with a code and their real cause.
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { loadModel } from 'kerasm';
import { unzip, zip } from '../support/zip.js';
import {
  asFiles,
  assertLoads,
  assertRefused,
  bytesOf,
  folderWith,
  jsonOf,
  layersModel,
  pathOf,
} from './fixtures.js';

const archive = bytesOf('small.k3/model.keras');
const members = unzip(archive);
const latin1 = (text) => Buffer.from(text, 'latin1');
const LFS = 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n';
const HTML = '\n<!DOCTYPE html><title>Not found</title>';

function flipped(bytes, at) {
  const copy = Buffer.from(bytes);
  copy[at] ^= 4;
  return copy;
}

const newest = bytesOf('small.k3/newest.h5');
const claiming = (claim) => zip(members, { deflate: true, claims: { 'config.json': claim } });

for (const [name, source, code, message] of [
  ['an empty file', Buffer.alloc(0), 'bad-file', /empty/],
  ['a Git LFS pointer', latin1(LFS), 'bad-file', /Git LFS pointer/],
  ['an error page', latin1(HTML), 'bad-file', /HTML/],
  ['a TFLite model', latin1('\x1c\0\0\0TFL3\0\0\0\0'), 'bad-file', /TFLite/],
  ['an ONNX model', latin1('\x08\x08\x12\x07tf2onnx\x1a\x011'), 'bad-file', /ONNX/],
  ['a pickle', latin1('\x80\x04\x95\0\0\0\0'), 'bad-file', /pickle/],
  ['gzip', gzipSync(archive), 'bad-file', /gzip/],
  ['JSON after a comment', latin1('// model\n{}'), 'bad-file', /does not start as JSON/],
  ['anything else', latin1('GIF89a\0'), 'bad-file', /unknown format/],
  ['a graph model with no nodes', { modelTopology: { node: [] } }, 'bad-graph', /no outputs/],
  ['other JSON', { error: 'denied' }, 'bad-file', /not a Keras model/],
  ['an empty SavedModel', latin1('\x08\x01\x12\0'), 'unsupported', /no signature/],
  ['a cut-off archive', archive.subarray(0, -30), 'bad-file', /truncated/],
  ['cut-off HDF5', bytesOf('small.k3/model.h5').subarray(0, -1), 'bad-file', /truncated/],
  ['a flipped bit', flipped(archive, archive.length - 999), 'bad-file', /weights.h5.*CRC/],
  ['a flipped header', flipped(newest, newest.indexOf('OHDR') + 30), 'bad-file', /checksum/],
  ['an understated size', claiming({ size: 10 }), 'bad-file', /compressed data/],
  ['an encrypted member', claiming({ flags: 1 }), 'unsupported', /encrypted/],
  ['a bzip2 member', claiming({ method: 12 }), 'unsupported', /Unzip it/],
  ['an archive of other things', zip({ a: '', b: '' }), 'bad-file', /no Keras model/],
  ['two models', zip({ 'a.keras': archive, 'b.keras': archive }), 'bad-file', /a.keras.*b.keras/],
  ['only weights', pathOf('small.k3/model.weights.h5'), 'bad-file', /no architecture/],
  ['only a checkpoint', pathOf('small.k2/weights.index'), 'bad-file', /no architecture/],
  ['only an architecture', pathOf('small.k3/model.json'), 'bad-weights', /`weights` option/],
  ['a wrong path', pathOf('nothing.keras'), 'bad-file', /nothing.keras.*ENOENT/],
  ['a number', 7, 'bad-argument', /Expected a URL/],
  ['no files', [], 'bad-argument', /empty list/],
]) {
  test(name, async () => {
    await assertRefused(loadModel(source), code, message);
    await assertLoads(archive);
  });
}

const WEIGHTS = {
  'small.k3': ['model.weights.h5', 'model.h5', 'parts.weights.json'],
  'small.k2': ['model.keras', 'weights.h5', 'weights.index'],
};
for (const [folder, names] of Object.entries(WEIGHTS)) {
  for (const name of names) {
    test(`weights of another model, in ${folder}/${name}`, async () => {
      const load = (edit) => {
        const json = jsonOf(`${folder}/model.json`);
        edit(json.config.layers.at(-1), json.config);
        return loadModel(json, { weights: pathOf(`${folder}/${name}`) });
      };
      const wider = load((last) => Object.assign(last.config, { units: 7 }));
      await assertRefused(wider, 'bad-weights', /"last".*\[5, 7\].*\[5, 2\]/);
      const unbiased = load((last) => Object.assign(last.config, { use_bias: false }));
      await assertRefused(unbiased, 'bad-weights', /"last".*has 2|No layer takes.*bias/);
      const shorter = load((_, config) => {
        config.layers.pop();
        config.output_layers = [['norm', 0, 0]];
      });
      await assertRefused(shorter, 'bad-weights', /No layer takes|file has more/);
    });
  }
}

test('shards that are missing, short, long or not shards', async (t) => {
  const { shard2, ...others } = await layersModel();
  const load = (content) => loadModel(asFiles({ ...others, shard2: content }));
  await assertRefused(loadModel(folderWith(t, others)), 'bad-weights', /"shard2" is missing/);
  await assertRefused(load(shard2.subarray(4)), 'bad-weights', /"shard2" has 146 bytes/);
  await assertRefused(load(Buffer.concat([shard2, shard2])), 'bad-weights', /"shard2" has 300/);
  await assertRefused(load(LFS), 'bad-file', /"shard2".*Git LFS/);
  await assertRefused(load(HTML.padEnd(999)), 'bad-file', /"shard2".*HTML/);
});

test("a missing shard of Keras's own", () => {
  const names = ['model.json', 'parts.weights.json', 'parts_00000.weights.h5'];
  const files = names.map((name) => new File([bytesOf(`small.k3/${name}`)], name));
  return assertRefused(loadModel(files), 'bad-weights', /"parts_00001.weights.h5" is missing/);
});

test("a flipped bit in a checkpoint's values or index", async (t) => {
  const names = ['weights.index', 'weights.data-00000-of-00001'];
  for (const damaged of names) {
    const files = Object.fromEntries(names.map((name) => [name, bytesOf(`small.k2/${name}`)]));
    const folder = folderWith(t, { ...files, [damaged]: flipped(files[damaged], 20) });
    const loading = loadModel(pathOf('small.k2/model.json'), { weights: folder });
    await assertRefused(loading, 'bad-file', new RegExp(`${damaged}.*checksum`));
  }
});

test('a manifest cannot reach outside its folder', async (t) => {
  for (const path of ['../shard1', 'a/../../shard1', '..\\shard1', '/shard1', 'C:shard1', 'a//b']) {
    const edit = (group) => group.paths.splice(0, 1, path);
    const files = await layersModel({ shardBytes: 999, edit });
    const folder = folderWith(t, { shard1: files.shard1, 'in/model.json': files['model.json'] });
    await assertRefused(loadModel(join(folder, 'in')), 'bad-file', /outside its folder/);
  }
});

test('an error page in place of the wasm module', () =>
  assertRefused(loadModel(archive, { wasm: () => latin1(HTML) }), 'wasm', /\.wasm.*HTML/));
