// For each layer, the options that have no default in Keras, and inputs that suit it.

const [VECTOR, LINE, IMAGE] = [{ shape: [4] }, { shape: [4, 4] }, { shape: [8, 8, 3] }];
const IDS = { shape: [1], dtype: 'int32' };
const TEXT = { shape: [1], dtype: 'string' };
const serialized = (class_name, config) => ({ module: 'keras.layers', class_name, config });
const CELL = serialized('GRUCell', { units: 2 });

/** The first row whose pattern matches a class counts: [pattern, options, ...inputs]. */
const ROWS = [
  [/^(Dense|SimpleRNN|GRU|LSTM)$/, { units: 2 }, LINE],
  [/Embedding$/, { input_dim: 4, output_dim: 2 }, IDS],
  [/^EinsumDense$/, { equation: 'ab,bc->ac', output_shape: 2 }, VECTOR],
  [/^Depthwise/, { kernel_size: 2 }],
  [/Conv/, { filters: 2, kernel_size: 2 }],
  [/^Adaptive/, { output_size: 2 }],
  [/^AveragePooling/, { pool_size: 2 }],
  [/^GroupNormalization$/, {}, { shape: [2, 32] }],
  [/^(Spectral|TimeDist)/, { layer: serialized('Dense', { units: 2 }) }, LINE],
  [/^Rescaling$/, { scale: 2 }],
  [/^Activation$/, { activation: 'tanh' }],
  [/^(Add|Subtract|Multiply|Average|Maximum|Minimum|Concatenate)$/, {}, LINE, LINE],
  [/^Dot$/, { axes: 1 }, LINE, LINE],
  [/^Reshape$/, { target_shape: [-1] }],
  [/^Permute$/, { dims: [2, 1] }, LINE],
  [/^RepeatVector$/, { n: 2 }, VECTOR],
  [/Dropout/, { rate: 0.5 }],
  [/^GaussianNoise$/, { stddev: 1 }],
  [/^RNN$/, { cell: CELL }, LINE],
  [/^Bidirectional$/, { layer: serialized('GRU', { units: 2 }) }, LINE],
  [/^(Resizing|CenterCrop|RandomCrop)$/, { height: 8, width: 8 }],
  [/^Random(Translation|Zoom)$/, { height_factor: 0.1, width_factor: 0.1 }],
  [/^RandomPosterization$/, { factor: 4 }],
  [/^Random(Bright|ColorDeg|Contrast|Hue|Rotation|Saturation|Sharp)/, { factor: 0.1 }],
  [/^CategoryEncoding$/, { num_tokens: 4 }, IDS],
  [/^Discretization$/, { bin_boundaries: [0] }],
  [/^Hashing$/, { num_bins: 4 }, TEXT],
  [/^HashedCrossing$/, { num_bins: 4 }, TEXT, IDS],
  [/^IntegerLookup$/, { vocabulary: [1] }, IDS],
  [/^(StringLookup|TextVectorization)$/, { vocabulary: ['a'] }, TEXT],
  [/^MelSpectrogram$/, {}, { shape: [2048] }],
  [/^STFTSpectrogram$/, {}, { shape: [512, 1] }],
  [/^Pipeline$/, { layers: [serialized('Rescaling', { scale: 2 })] }],
  [/^MaxNumBoundingBoxes$/, { max_number: 2 }],
  [/^MultiHead/, { num_heads: 2, key_dim: 2 }, LINE, LINE],
  [/QueryAttention$/, { head_dim: 2, num_query_heads: 2, num_key_value_heads: 1 }, LINE, LINE],
  [/Attention$/, {}, LINE, LINE],
  [/./, {}],
];

/** A class for some number of spatial axes takes that many; the rest take an image. */
function usualInput(className) {
  const rank = Number(/(\d)D/.exec(className)?.[1]) + className.includes('LSTM');
  return rank ? { shape: [...Array(rank).fill(4), 2] } : IMAGE;
}

export function requiredBy(className) {
  const [, options, ...inputs] = ROWS.find(([pattern]) => pattern.test(className));
  return { options, inputs: inputs.length ? inputs : [usualInput(className)] };
}
