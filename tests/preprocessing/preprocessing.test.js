// What the saved cases cannot show: refusals, older versions of Keras, and configs written back.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { loadModel } from 'kerasm';
import { assertClose, CASES, readCase } from '../support/cases.js';
import { modelConfig } from '../support/configs.js';
import { unzip, zip } from '../support/zip.js';

const single = (className, options, shape, dtype) =>
  modelConfig({ shape, dtype, through: [[className, { name: 'it', ...options }]] });
const load = (...description) => loadModel(single(...description));
const numbers = (tensor) => Array.from(tensor.data, Number);

for (const name of readdirSync(join(CASES, 'preprocessing'))) {
  test(`toJSON carries the state of ${name}`, async () => {
    const { paths, runs } = readCase(`preprocessing/${name}`);
    const model = await loadModel(paths[0]);
    const copy = await loadModel(model.toJSON(), { weights: model.getWeights() });
    model.dispose();
    assertClose(copy.predict(runs[0].inputs), runs[0].outputs);
    copy.dispose();
  });
}

test('an augmentation refuses training by name, and the model still works', async () => {
  const model = await load('RandomFlip', {}, [1, 2, 1]);
  assert.throws(() => model.predict([[[[1], [2]]]], { training: true }), {
    code: 'unsupported',
    message: /"it" \(RandomFlip\).*training/,
  });
  assert.deepEqual(numbers(model.predict([[[[1], [2]]]])), [1, 2]);
});

test('RandomCrop does at inference what the version that saved it did', async () => {
  const image = { data: Float32Array.from({ length: 16 }, (_, at) => at), shape: [1, 4, 4, 1] };
  const cropped = async (keras_version) => {
    const config = { ...single('RandomCrop', { height: 2, width: 2 }, [4, 4, 1]), keras_version };
    return numbers((await loadModel(config)).predict(image));
  };
  assert.deepEqual(await cropped('3.5.0'), [2.5, 4.5, 10.5, 12.5]);
  assert.deepEqual(await cropped('3.7.0'), [0, 1, 4, 5]);
  assert.deepEqual(await cropped('3.8.0'), numbers(image));
});

test('a Resizing whose dtype is an integer truncates before Keras 3.6, and then rounds', async () => {
  const resized = async (keras_version) => {
    const options = { height: 1, width: 1, dtype: 'uint8' };
    const model = await loadModel({ ...single('Resizing', options, [1, 2, 1]), keras_version });
    return model.predict([[[[1], [2]]]]).data;
  };
  assert.deepEqual(await resized('3.5.0'), Uint8Array.of(1));
  assert.deepEqual(await resized('3.6.0'), Uint8Array.of(2));
});

test('resizing spreads a NaN only to the pixels that read it', async () => {
  const model = await load('Resizing', { height: 1, width: 3 }, [1, 6, 1]);
  const { data } = model.predict(Float32Array.of(1, 3, Number.NaN, 5, 7, 9));
  assert.deepEqual([...data], [2, Number.NaN, 8]);
});

test('an unknown token is named when there is no bucket for it', async () => {
  const model = await load(
    'StringLookup',
    { vocabulary: ['a'], num_oov_indices: 0 },
    [1],
    'string',
  );
  assert.throws(() => model.predict([['zebra']]), { code: 'bad-input', message: /"zebra"/ });
  assert.deepEqual(numbers(model.predict([['a']])), [0]);
});

test('a negative category is refused', async () => {
  const model = await load('CategoryEncoding', { num_tokens: 3 }, [2], 'int32');
  assert.throws(() => model.predict([[1, -4]]), { code: 'bad-input', message: /-4.*0 to 2/ });
});

test('the longest text of each batch sets the length', async () => {
  const model = await load('TextVectorization', { vocabulary: ['a', 'b'] }, [], 'string');
  const shapes = [
    ['a b a', 'b'],
    ['', '!'],
    ['b', 'a c'],
    ['a b a', 'b'],
  ].map((texts) => model.predict(texts).shape);
  assert.deepEqual(shapes, [
    [2, 3],
    [2, 0],
    [2, 2],
    [2, 3],
  ]);
  const rows = [...Array(199).fill('a'), 'b b b'];
  assert.deepEqual(numbers(model.predict(rows)).slice(-6), [2, 0, 0, 3, 3, 3]);
});

test('a custom standardize comes from customObjects', async () => {
  const standardize = { module: 'builtins', class_name: 'function', config: 'strip_tags' };
  const config = single('TextVectorization', { standardize, vocabulary: ['a', 'b'] }, [], 'string');
  await assert.rejects(loadModel(config), {
    code: 'unsupported',
    message: /customObjects.*strip_tags/,
  });
  const strip_tags = ({ data }) => data.map((text) => text.replaceAll('<br>', ' '));
  const model = await loadModel(config, { customObjects: { strip_tags } });
  assert.deepEqual(numbers(model.predict(['b<br>a'])), [3, 2]);
});

test('a large vocabulary finds every word', async () => {
  const vocabulary = Array.from({ length: 100_000 }, (_, at) => `word${at}`);
  const model = await load('StringLookup', { vocabulary }, [], 'string');
  assert(model.predict(vocabulary).data.every((index, at) => index === BigInt(at + 1)));
  model.dispose();
});

const TEXT = [[1], 'string'];
const IMAGE = [[4, 4, 1]];
const REFUSALS = [
  ['StringLookup', {}, TEXT, /adapt\(\)/],
  ['StringLookup', { vocabulary: '/data/words.txt' }, TEXT, /words\.txt/],
  ['StringLookup', { vocabulary: ['a', 'b', 'a'] }, TEXT, /"a" twice/],
  ['StringLookup', { vocabulary: [1] }, TEXT, /only strings/],
  ['StringLookup', { vocabulary: ['a'] }, [[1]], /expected strings, but found float32/],
  [
    'StringLookup',
    { vocabulary: ['a'], output_mode: 'tf_idf', idf_weights: [1, 2] },
    TEXT,
    /1 idf_weights/,
  ],
  [
    'StringLookup',
    { vocabulary: ['a', 'b'], output_mode: 'count', max_tokens: 2, pad_to_max_tokens: true },
    TEXT,
    /max_tokens/,
  ],
  ['TextVectorization', { vocabulary: ['a'], ragged: true }, TEXT, /ragged/],
  ['TextVectorization', { vocabulary: ['a'], split: 'by_comma' }, TEXT, /by_comma/],
  ['TextVectorization', { vocabulary: ['a'], ngrams: 1e9 }, TEXT, /ngrams/],
  ['TextVectorization', { vocabulary: ['a'] }, [[2], 'string'], /one text a row/],
  ['Discretization', { num_bins: 3 }, [[1]], /adapt\(\)/],
  ['Discretization', { bin_boundaries: [2, 1] }, [[1]], /not sorted/],
  ['Hashing', { num_bins: 0 }, TEXT, /num_bins/],
  ['Hashing', { num_bins: 2, output_mode: 'tf_idf' }, TEXT, /tf_idf/],
  ['Resizing', { height: 2, width: 2, interpolation: 'sharp' }, IMAGE, /sharp/],
  ['Resizing', { height: 2, width: 2 }, [[4]], /rank 3 or 4/],
];

for (const [className, options, input, message] of REFUSALS) {
  test(`${className} refuses ${JSON.stringify(options)} on [${input}]`, () =>
    assert.rejects(load(className, options, ...input), { name: 'KerasmError', message }));
}

test('a batch of one keeps its axis through a Keras 2 one-hot encoding', async () => {
  const encoding = ['CategoryEncoding', { num_tokens: 3, output_mode: 'one_hot' }];
  const shapeAfter = async (...through) => {
    const config = {
      ...modelConfig({ shape: [], dtype: 'int32', through }),
      keras_version: '2.15.0',
    };
    return (await loadModel(config)).predict([2]).shape;
  };
  assert.deepEqual(await shapeAfter(encoding, ['Flatten']), [1, 3]);
  assert.deepEqual(await shapeAfter(encoding), [1, 3]);
});

test("the empty token that ends a vocabulary's file counts until Keras 3.14", async () => {
  const { paths } = readCase('preprocessing/last_token_empty.k2');
  const members = unzip(readFileSync(paths[0]));
  const indexOfEmpty = async (keras_version) => {
    const archive = zip({ ...members, 'metadata.json': JSON.stringify({ keras_version }) });
    return numbers((await loadModel(archive)).predict([['']]));
  };
  assert.deepEqual(await indexOfEmpty('3.13.2'), [2]);
  assert.deepEqual(await indexOfEmpty('3.14.0'), [0]);
});
