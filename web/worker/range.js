// Works out what range of pixel values a model was trained on.
import { knownSize } from '../../js/cli/read/rows.js';

/** @typedef {import('./describe.js').Call} Call */
/** @typedef {import('kerasm').Model} Model */

/**
 * @typedef {object} Range
 * @property {'raw' | 'unit' | 'tf' | 'caffe' | 'torch'} mode As for `imageToTensor`.
 * @property {string} [reason]
 * @property {boolean} [isSure]
 * @property {'crop'} [fit]
 */

const MOST_PROBES = 16;
const FLAT_PICTURES = [0, 1, 255].map((level) => () => level);
/** @type {((at: number) => number)[]} */
const BLACK_AND_SPECKLED = [() => 0, (at) => Number(Math.sin(at * at) > 0)];
const LEARNS = /Conv(\d|$)|Conv\w*D|Dense|MatMul|Einsum|Attention/;

/** Networks whose weights come with a range, each known by the name of one of its layers. @type {[RegExp, Range][]} */
const FAMILIES = [
  [
    /^dense_Dense1$/,
    { mode: 'tf', fit: 'crop', reason: "its layers are named as Teachable Machine's" },
  ],
  [
    /^(expanded_conv_depthwise_relu|conv_dw_1_relu)$/,
    { mode: 'tf', reason: 'it holds a MobileNet' },
  ],
  [
    /^(mixed10|mixed_7a|block14_sepconv2_act|stem_bn1)$/,
    { mode: 'tf', reason: 'it holds an Inception, Xception or NASNet' },
  ],
  [/^conv2_block1_preact_bn$/, { mode: 'tf', reason: 'it holds a ResNetV2' }],
  [/^(conv2_block1_0_conv|res2a_branch1)$/, { mode: 'caffe', reason: 'it holds a ResNet' }],
  [/^block5_conv3$/, { mode: 'caffe', reason: 'it holds a VGG' }],
  [/^conv2_block1_concat$/, { mode: 'torch', reason: 'it holds a DenseNet' }],
];

/** @param {Call} call */
const learns = ({ node, layer }) =>
  LEARNS.test(node.className) ||
  (Boolean(layer?.params) && !/^(Batch)?Normalization/.test(node.className));

/**
 * The range that a scaling suits, given what it makes of the levels 0, 1 and 255.
 * @param {number[]} results
 * @returns {Range['mode'] | undefined}
 */
function rangeScaledBy([ofZero, ofOne, ofTop]) {
  const slope = (ofTop - ofZero) / 255;
  const isLinear = Math.abs(ofOne - ofZero - slope) < slope / 50;
  if (!isLinear) return undefined;
  const centre = -ofZero / slope;
  /** @type {(value: number, low: number, high: number) => boolean} */
  const within = (value, low, high) => value >= low && value <= high;
  /** Whether it takes 0 to `top` to about 0 to 1, or centres it. @param {number} top */
  const suits = (top) =>
    (within(centre / top, -0.01, 0.01) && within(slope * top, 0.9, 2.1)) ||
    (within(centre / top, 0.05, 0.9) && within(slope * top, 0.9, 16));
  if (within(slope, 0.99, 1.01) && within(centre, -0.01, 0.01)) return undefined;
  if (suits(255) || (within(slope, 0.99, 1.01) && within(centre, 90, 140))) return 'raw';
  if (suits(1) || (within(slope, 250, 260) && within(centre, -0.01, 0.6))) return 'unit';
  return within(centre, -1.01, -0.99) && (within(slope, 0.49, 0.51) || within(slope, 127, 128))
    ? 'tf'
    : undefined;
}

/**
 * What `call` makes of each picture. That sees through Lambdas and ops as well as Rescaling.
 * @param {Model} model @param {Model['inputs'][number]} input @param {number[]} shape @param {Call} call
 * @param {((at: number) => number)[]} pictures Each gives the level at a position.
 */
function probe(model, input, shape, call, pictures) {
  let cut;
  try {
    cut = model.subModel({ inputs: input, outputs: call.node.outputs[0] });
    const results = [];
    for (const levelAt of pictures) {
      const data = new Float32Array(knownSize(shape)).map((_, at) => levelAt(at));
      results.push(
        Float32Array.from(/** @type {Float32Array} */ (cut.predict({ data, shape }).data)),
      );
    }
    return results;
  } catch {
    return undefined; // it needs another input too, or gives no numbers
  } finally {
    cut?.dispose();
  }
}

/**
 * A converter folds batch norm into the weights before it. If those were trained on levels up to
 * 255, speckles of 0 and 1 are nearly black to them.
 * @param {Float32Array[]} results For a black picture and a speckled one.
 */
function barelyResponds([black, speckled]) {
  const bias = black.reduce((sum, value) => sum + value ** 2, 0);
  const response = black.reduce((sum, value, at) => sum + (speckled[at] - value) ** 2, 0);
  return response < bias / 100;
}

/**
 * Batch norm remembers the variance after the first convolution. Over the kernel's own gain, that is
 * thousands for levels up to 255, and about one or less for any other range.
 * @param {Call[]} calls From the first that learns.
 */
function sawLargeValues([first, next]) {
  if (first?.node.className !== 'Conv2D' || next?.node.className !== 'BatchNormalization')
    return false;
  const numbers = (/** @type {{data: any} | undefined} */ weight) =>
    Array.from(weight?.data ?? [], Number);
  const gain = numbers(first.layer?.getWeights()[0]).reduce((sum, value) => sum + value ** 2, 0);
  const variance = numbers(next.layer?.getWeights().at(-1)).reduce((sum, value) => sum + value, 0);
  return variance / gain > 100;
}

/**
 * @param {Model} model
 * @param {Call[]} later The calls that depend on the input.
 * @param {Model['inputs'][number]} input
 * @param {import('../inputs/editor.js').Picture} picture
 * @returns {Range}
 */
export function inferRange(model, later, input, { shape, channels }) {
  if (input.dtype.includes('int'))
    return { mode: 'raw', isSure: true, reason: 'its input is whole numbers' };
  const learner = later.findIndex(learns);
  for (const call of later.slice(0, Math.min(learner < 0 ? Infinity : learner, MOST_PROBES))) {
    const results = probe(model, input, shape, call, FLAT_PICTURES);
    const mode =
      results && rangeScaledBy(results.map((values) => values.sort()[values.length >> 1]));
    if (mode) return { mode, isSure: true, reason: `"${call.name}" rescales them` };
  }

  const family = FAMILIES.find(
    ([name]) => channels === 3 && later.some(({ node }) => name.test(node.name)),
  )?.[1];
  if (family?.mode === 'caffe') return family;
  if (sawLargeValues(later.slice(learner)))
    return { mode: 'raw', reason: 'its first batch norm saw large values' };
  const results = later[learner] && probe(model, input, shape, later[learner], BLACK_AND_SPECKLED);
  if (results && barelyResponds(results))
    return { mode: 'raw', reason: 'its first weights barely respond to smaller values' };
  return family ?? { mode: 'unit' };
}
