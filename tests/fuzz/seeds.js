// Usage: node seeds.js FOLDER. Writes each fuzz target's first inputs, made from the fixtures.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { readPython } from '../../js/load/python/sources.js';
import { Transfer } from '../../js/load/transfer.js';
import { modelConfig } from '../support/configs.js';
import { unzip, zip } from '../support/zip.js';
import { GRAPH_MODELS } from '../tensorflow/converted.js';

const FIXTURES = fileURLToPath(new URL('../fixtures', import.meta.url));
const [out] = process.argv.slice(2);
const read = (path) => readFileSync(join(FIXTURES, path));
const filesIn = (folder) =>
  readdirSync(join(FIXTURES, folder), { recursive: true })
    .filter((path) => statSync(join(FIXTURES, folder, path)).isFile())
    .sort();

let count = 0;
function seed(targets, bytes) {
  for (const target of targets.split(' ')) {
    mkdirSync(join(out, target), { recursive: true });
    writeFileSync(join(out, target, String(count++)), bytes);
  }
}

/** Several files as one input, as harness.h describes. */
const bundle = (entries) =>
  Buffer.concat(
    entries.flatMap(([name, bytes]) =>
      [`@@file ${name}\n`, bytes].map((part) => Buffer.from(part)),
    ),
  );
const bundleOf = (folder, names) => bundle(names.map((name) => [name, read(`${folder}/${name}`)]));

/** Without what inference ignores, so that mutations land on options that matter. */
const essentials = (config) =>
  config
    .replace(/, "(\w+_(regularizer|constraint)|registered_name|quantization_config)": null/g, '')
    .replace(/, "(\w+_initializer|build_config)": \{([^{}]|\{[^{}]*\})*\}/g, '')
    .replace(/"dtype": \{[^{}]*\{"name": "float32"\}[^{}]*\}/g, '"dtype": "float32"');

function seedLambdas() {
  for (const { code } of Object.values(JSON.parse(read('bytecode.json')).functions)) {
    for (const text of Object.values(code)) seed('lambda', Buffer.from(text, 'base64'));
  }
}

function seedManifest() {
  const layer = { class_name: 'Dense', config: { name: 'd', units: 2, batch_input_shape: [1, 2] } };
  const quantization = { dtype: 'uint8', scale: 0.5, min: -1 };
  const weights = [
    { name: 'd/kernel', shape: [2, 2], dtype: 'float32' },
    { name: 'd/bias', shape: [2], dtype: 'float32', quantization },
  ];
  const json = JSON.stringify({
    modelTopology: { class_name: 'Sequential', config: [layer] },
    weightsManifest: [{ paths: ['a', 'b'], weights }],
  });
  const files = { 'model.json': json, a: '0123456789', b: '01234567' };
  seed('checkpoint load', bundle(Object.entries(files)));
  seed('config', Buffer.from(`\ufeff${JSON.stringify(json)}`, 'utf16le'));
  for (const deflate of [false, true]) seed('zip', zip(files, { deflate, zip64: deflate }));
}

/** Each is one JSON that serves as both the model and its source, as source.c describes. */
async function seedSources() {
  const script = readFileSync(new URL('source-seeds.py', import.meta.url), 'utf8');
  const [imports, ...sections] = script.split(/^# ---- /m);
  for (const section of sections) {
    const [, kind, detail, code] = /^(\w+): ([^\n]*)(.*)$/s.exec(section);
    const architecture = kind === 'architecture' ? detail : undefined;
    const source = await readPython(imports + code, architecture, new Transfer({}));
    const config = architecture ? { class_name: 'Model' } : JSON.parse(detail);
    const model = kind === 'layers' ? modelConfig({ shape: [3, 4], through: config }) : config;
    seed('source', JSON.stringify({ ...model, keras_version: '3.15.0', ...JSON.parse(source) }));
  }
}

/** A pattern, a rewrite and a text, as regex.c describes. */
function seedPatterns() {
  const cases = JSON.parse(gunzipSync(read('text-ops.json.gz')));
  for (const name of Object.keys(cases).filter((each) => each.startsWith('regex '))) {
    seed('regex', `${name.slice('regex '.length)}\n<\\0>\nthe aab Été, 日本 12\n`);
  }
}

rmSync(out, { recursive: true, force: true });
seedManifest();
seedLambdas();
seedPatterns();
await seedSources();
for (const path of filesIn('.')) {
  if (path.endsWith('.h5.gz')) seed('hdf5', gunzipSync(read(path)));
  if (path.endsWith('.h5')) seed(path.startsWith('files') ? 'hdf5 load' : 'load', read(path));
  if (/^files.*\.(keras|zip)$/.test(path)) seed('zip', read(path));
  if (!path.endsWith('model.keras') || read(path).toString('latin1', 0, 2) !== 'PK') continue;
  const members = unzip(read(path));
  seed('config', essentials(String(members['config.json'])));
  if (path.startsWith('cases/saving')) {
    // Out of the archive, whose checksum would turn every mutation away.
    seed('hdf5', members['model.weights.h5']);
    seed('load', bundle(['config.json', 'model.weights.h5'].map((name) => [name, members[name]])));
  }
  if (path.startsWith('files') || Object.keys(members).length > 3) seed('load', zip(members));
}
for (const folder of ['files/small.k2', 'files/wrappers.k2']) {
  const names = ['weights.index', 'weights.data-00000-of-00001'];
  seed('checkpoint', bundleOf(folder, names));
  seed('load', bundleOf(folder, ['model.json', ...names]));
}
for (const folder of ['files/small.k2/saved_model', 'files/adapted.k2/saved_model']) {
  seed('checkpoint load', bundleOf(folder, filesIn(folder)));
}
const parts = filesIn('files/small.k3').filter((name) => name.startsWith('parts'));
seed('load', bundleOf('files/small.k3', ['model.json', ...parts]));
for (const path of filesIn('cases').filter((name) => name.startsWith('graph-'))) {
  const folder = `cases/${dirname(path)}`;
  if (path.endsWith('model.json')) seed('graph', JSON.stringify(JSON.parse(read(`cases/${path}`))));
  else if (path.endsWith('saved_model.pb'))
    seed(
      'graph',
      bundleOf(
        folder,
        filesIn(folder).filter((name) => name !== 'fingerprint.pb'),
      ),
    );
  else if (path.endsWith('.pb') && !folder.endsWith('/model')) seed('graph', read(`cases/${path}`));
}
for (const files of GRAPH_MODELS) seed('graph', bundle(Object.entries(files)));
