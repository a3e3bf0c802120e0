// One model gives the same numbers however it was saved, and however it is handed over.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { loadModel } from 'kerasm';
import { modelConfig } from '../support/configs.js';
import { unzip, zip } from '../support/zip.js';
import {
  asFiles,
  assertLoads,
  bytesOf,
  caseOf,
  folderWith,
  jsonOf,
  layersModel,
  pathOf,
  sequential,
} from './fixtures.js';

for (const folder of ['small.k3', 'small.k2', 'wrappers.k2', 'adapted.k2']) {
  for (const { model, weights } of caseOf(folder).files) {
    test(`${folder}: ${model} ${weights ?? ''}`, () => {
      const options = weights && { weights: pathOf(`${folder}/${weights}`) };
      return assertLoads(pathOf(`${folder}/${model}`), options, folder);
    });
  }
}

const archive = bytesOf('small.k3/model.keras');
const members = unzip(archive);
const weights = pathOf('small.k3/model.weights.h5');

test('every kind of source', async () => {
  const padded = Buffer.concat([Buffer.alloc(3), archive, Buffer.alloc(5)]);
  await assertLoads(padded.subarray(3, -5));
  await assertLoads(new DataView(padded.buffer, padded.byteOffset + 3, archive.length));
  await assertLoads(Uint8Array.from(archive).buffer);
  await assertLoads(new Blob([archive]));
  await assertLoads([new File([archive], 'anything.txt')]);
  await assertLoads(new Response(archive));
  await assertLoads(Promise.resolve(new Response(archive)));
  await assertLoads(`data:application/zip;base64,${archive.toString('base64')}`);
  await assertLoads(pathToFileURL(pathOf('small.k3/model.keras')));
  await assertLoads(jsonOf('small.k3/model.json'), { weights: new Blob([readFileSync(weights)]) });
});

test('a file large enough to be read in ranges', (t) => {
  const large = zip({ 'notes.txt': Buffer.alloc(3 << 20), ...members });
  return assertLoads(join(folderWith(t, { large }), 'large'));
});

test('an unzipped archive: as a folder, its config, or a list of files', async (t) => {
  const folder = folderWith(t, members);
  await assertLoads(folder);
  await assertLoads(join(folder, 'config.json'));
  await assertLoads(asFiles(members));
});

test('a JSON and its weights, picked together', () =>
  assertLoads(
    asFiles({ 'b.h5': readFileSync(weights), 'a.json': bytesOf('small.k3/model.json') }),
  ));

test('zip64 records, and archives around other forms', async () => {
  await assertLoads(zip(members, { zip64: true }));
  await assertLoads(zip({ 'labels.txt': 'a', 'net.h5': bytesOf('small.k3/model.h5') }));
  await assertLoads(zip({ 'out\\net.keras': archive }, { deflate: true }));
  const files = { ...(await layersModel()), 'metadata.json': '{}' };
  await assertLoads(zip(files, { deflate: true }), {}, 'small.k2');
});

test("the CRC agrees with zlib's on either side of each block's end", async () => {
  for (const edge of [4800, 4816, 9600, 4800 + 65536, 4816 + 2 * 65536]) {
    for (const size of [edge - 1, edge, edge + 1]) {
      const metadata = String(members['metadata.json']).padEnd(size, ' \n\t\t ');
      await assertLoads(zip({ ...members, 'metadata.json': metadata }));
    }
  }
});

test('JSON as editors and scripts leave it', async () => {
  const json = jsonOf('small.k3/model.json');
  json.config.name = 'modèle 模型 🙂';
  const text = JSON.stringify(json, null, 2).replaceAll('\n', '\r\n');
  const utf16 = (prefix) => Buffer.from(prefix + text, 'utf16le');
  const forms = [
    `\ufeff${text}`,
    JSON.stringify(text),
    utf16('\ufeff'),
    utf16(''),
    utf16('\ufeff').swap16(),
  ];
  for (const form of forms) {
    await assertLoads(Buffer.from(form), { weights });
    const model = await loadModel(Buffer.from(form), { weights });
    assert.equal(model.getConfig().name, json.config.name);
    model.dispose();
  }
});

test('a parsed JSON keeps its infinities, and needs no weights when it has none', async () => {
  const model = await loadModel(sequential([2], [['Rescaling', { scale: 1, offset: -Infinity }]]));
  assert.deepEqual([...model.predict([[1, 2]]).data], [-Infinity, -Infinity]);
  model.dispose();
});

for (const [dtype, tolerance] of [
  [undefined, 1e-4],
  ['uint16', 1e-3],
  ['float16', 5e-3],
  ['uint8', 5e-2],
]) {
  test(`a TensorFlow.js layers model in ${dtype ?? 'float32'}`, async (t) => {
    const files = await layersModel({ dtype, shardBytes: 51 });
    const { 'model.json': json, ...shards } = files;
    const check = (source, options) => assertLoads(source, options, 'small.k2', tolerance);
    await check(folderWith(t, files));
    await check(asFiles(files));
    await check(JSON.parse(json), { weights: asFiles(shards) });
    await check(JSON.parse(json), { weights: Buffer.concat(Object.values(shards)) });
  });
}

test('a layer or key named __proto__ is harmless', async () => {
  const text = String(bytesOf('small.k3/model.json'))
    .replaceAll('"last"', '"__proto__"')
    .replaceAll('"first"', '"constructor"')
    .replace('{', '{"__proto__": {"polluted": true}, ');
  await assertLoads(JSON.parse(text), { weights });
  const model = await loadModel(Buffer.from(text), { weights });
  assert.equal(model.getLayer('__proto__').className, 'Dense');
  assert.equal(model.toJSON().polluted, undefined);
  assert.equal({}.polluted, undefined);
  model.dispose();
});

test('of a repeated key the last counts, as in Python', async () => {
  const json = modelConfig({ shape: [1], through: [['Rescaling', { scale: 3, offset: 0 }]] });
  const text = JSON.stringify(json).replace('"scale":3', '"scale":2,"scale":null,"scale":3');
  assert.deepEqual([...(await loadModel(text)).predict([[1]]).data], [3]);
});
