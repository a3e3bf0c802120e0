// Large models for measure.js. Each gives its `path`, an `input`, and the end of its `output`.
import { closeSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import h5wasm from 'h5wasm/node';
import { folderWith, sequential } from '../formats/fixtures.js';

await h5wasm.ready;

/** An unzipped .keras archive. `fill` takes a function that gives a layer its one weight. */
function unzipped(t, config, fill, assets = {}) {
  const metadata = JSON.stringify({ keras_version: '2.15.0' });
  const files = { 'config.json': JSON.stringify(config), 'metadata.json': metadata, ...assets };
  const path = folderWith(t, files);
  const file = new h5wasm.File(join(path, 'model.weights.h5'), 'w');
  const layers = file.create_group('layers');
  fill((name, data, shape) =>
    layers.create_group(name).create_group('vars').create_dataset({ name: '0', data, shape }),
  );
  file.close();
  return path;
}

/** A Functional model in which every Dense layer but one is the identity. */
export function chainOfLayers(t, count) {
  const { layers } = sequential(
    [2],
    Array(count).fill(['Dense', { units: 2, use_bias: false }]),
  ).config;
  layers.forEach((layer, at) => {
    layer.name = layer.config.name;
    layer.inbound_nodes = at ? [[[`l${at - 1}`, 0, 0, {}]]] : [];
  });
  const ends = { input_layers: [['l0', 0, 0]], output_layers: [[`l${count}`, 0, 0]] };
  const config = { class_name: 'Functional', config: { name: 'chain', layers, ...ends } };
  const path = unzipped(t, config, (add) => {
    add('dense', Float32Array.of(0, 2, 2, 0), [2, 2]);
    for (let at = 1; at < count; at++) add(`dense_${at}`, Float32Array.of(1, 0, 0, 1), [2, 2]);
  });
  return { path, input: [[1, 3]], output: [6, 2] };
}

export function vocabularyOf(t, count) {
  const config = sequential([2], [['StringLookup', { vocabulary: null }]]);
  config.config.layers[0].config.dtype = 'string';
  const words = Array.from({ length: count }, (_, at) => (at ? `word${at}` : '[UNK]'));
  const assets = { 'assets/layers/string_lookup/vocabulary.txt': words.join('\n') };
  const path = unzipped(t, config, () => {}, assets);
  return { path, input: [['absent', words.at(-1)]], output: [0, count - 1] };
}

/** Dense layers of 256 MiB each, in sparse files. Each doubles the last two values, and swaps them. */
export function wideLayers(t, count) {
  const width = 8192;
  const names = Array.from({ length: count }, (_, at) => `l${at + 1}`);
  const layer = ['Dense', { units: width, use_bias: false }];
  const weightsManifest = names.map((name) => ({
    paths: [name],
    weights: [{ name: `${name}/kernel`, shape: [width, width], dtype: 'float32' }],
  }));
  const modelTopology = sequential([width], Array(count).fill(layer));
  const path = folderWith(t, { 'model.json': JSON.stringify({ modelTopology, weightsManifest }) });
  for (const name of names) {
    const file = openSync(join(path, name), 'w');
    ftruncateSync(file, 4 * width * width);
    for (const fromEnd of [2, width + 1]) {
      writeSync(file, Float32Array.of(2), 0, 4, 4 * (width * width - fromEnd));
    }
    closeSync(file);
  }
  const input = [Array.from({ length: width }, (_, at) => at)];
  return { path, input, output: [width - 2, width - 1].map((value) => value * 2 ** count) };
}
