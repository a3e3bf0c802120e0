// Graph models in the forms that TensorFlow.js's converters write, each as its files by name.
import { constant, graph, node, placeholder } from './graphs.js';

const bytesOf = (...arrays) => Buffer.concat(arrays.map(({ buffer }) => Buffer.from(buffer)));
const texts = (...items) =>
  Buffer.concat(items.flatMap((text) => [bytesOf(Uint32Array.of(text.length)), Buffer.from(text)]));

const HALVES = Uint16Array.of(0x3800, 0xc400); // 0.5 and -4
const DENSE = bytesOf(Uint8Array.of(0, 2, 4, 6), HALVES);

/** relu(x @ [[-1, 0], [1, 2]] + [0.5, -4]), with a weight that runs from one shard into the next. */
export const QUANTISED = {
  'model.json': JSON.stringify({
    format: 'graph-model',
    ...graph([
      placeholder('x', [null, 2]),
      constant('kernel', [2, 2]),
      constant('bias', [2]),
      node('dense', '_FusedMatMul', ['x', 'kernel', 'bias'], {
        num_args: 1,
        fused_ops: { list: { s: ['Qmlhc0FkZA==', 'UmVsdQ=='] } },
      }),
      node('unread', 'NoSuchOp', ['x']),
    ]),
    userDefinedMetadata: { signature: { outputs: { 'dense:0': { name: 'dense:0' } } } },
    weightsManifest: [
      {
        paths: ['shard1', 'shard2'],
        weights: [
          {
            name: 'kernel',
            shape: [2, 2],
            dtype: 'float32',
            quantization: { dtype: 'uint8', min: -1, scale: 0.5 },
          },
          { name: 'bias', shape: [2], dtype: 'float32', quantization: { dtype: 'float16' } },
        ],
      },
    ],
  }),
  shard1: DENSE.subarray(0, 3),
  shard2: DENSE.subarray(3),
};

const TABLE = node('table', 'HashTableV2', [], { key_dtype: 'DT_STRING', value_dtype: 'DT_INT32' });

/** "cat" is 7, "horse" 9, and any other word -1. A second graph fills the table. */
export const WITH_INITIALIZER = {
  'model.json': JSON.stringify({
    ...graph([
      placeholder('words', [null], 'DT_STRING'),
      TABLE,
      constant('unknown', [], [-1], 'DT_INT32'),
      node('ids', 'LookupTableFindV2', ['table', 'words', 'unknown']),
    ]),
    modelInitializer: {
      node: [
        TABLE,
        constant('keys', [2], undefined, 'DT_STRING'),
        constant('values', [2], undefined, 'DT_INT32'),
        node('fill', 'LookupTableImportV2', ['table', 'keys', 'values']),
      ],
    },
    weightsManifest: [
      {
        paths: ['weights.bin'],
        weights: [
          { name: 'keys', shape: [2], dtype: 'string' },
          { name: 'values', shape: [2], dtype: 'int32' },
        ],
      },
    ],
  }),
  'weights.bin': Buffer.concat([texts('cat', 'horse'), bytesOf(Int32Array.of(7, 9))]),
};

export const GRAPH_MODELS = [QUANTISED, WITH_INITIALIZER];
