import { acquireEngine } from '../engine/instances.js';
import { hostRefusal } from '../engine/refusals.js';
import { checkBytes, checkChoice, checkSizes, DATA_FORMATS, withDefaults } from './checks.js';
import { INTERPOLATIONS } from './interpolations.js';
import { fitAspect, readPixels } from './pixels.js';

/**
 * @typedef {object} ImageOptions
 * @property {number} [width] By default the image's own.
 * @property {number} [height] By default the image's own.
 * @property {1 | 3 | 4} [channels] Grey, RGB (the default) or RGBA.
 * @property {'raw' | 'unit' | 'tf' | 'caffe' | 'torch'} [mode] 0 to 255 (the default), 0 to 1, or
 *   a mode of `keras.applications`' `preprocess_input`.
 * @property {'nearest' | 'bilinear' | 'bicubic' | 'area' | 'lanczos3' | 'lanczos5' | 'gaussian' | 'mitchellcubic'} [interpolation]
 *   As in `tf.image.resize`; `'bilinear'` by default.
 * @property {boolean} [antialias]
 * @property {'stretch' | 'crop' | 'pad'} [fit] What to do when the aspect ratios differ.
 * @property {'channels_last' | 'channels_first'} [dataFormat]
 * @property {boolean} [upright] Turns a JPEG or PNG file as its EXIF data says, which Keras does not.
 * @property {import('../engine/modules.js').WasmLocator} [wasm] As for `loadModel`.
 */

/** Each channel becomes (value - centre) / spread. One number serves every channel. */
const MODES = {
  raw: { centres: [0], spreads: [1] },
  unit: { centres: [0], spreads: [255] },
  tf: { centres: [127.5], spreads: [127.5] },
  caffe: { centres: [103.939, 116.779, 123.68], spreads: [1] },
  torch: { centres: [123.675, 116.28, 103.53], spreads: [58.395, 57.12, 57.375] },
};
const GREY = [0.2989, 0.587, 0.114, 0];

/** Larger images get an instance of their own, whose memory goes back afterwards. */
const LARGEST_SHARING_IMAGE = 16 << 20;

/** @type {Required<Omit<ImageOptions, 'width' | 'height' | 'upright' | 'wasm'>> & ImageOptions} */
const DEFAULTS = {
  width: undefined,
  height: undefined,
  channels: 3,
  mode: 'raw',
  interpolation: 'bilinear',
  antialias: false,
  fit: 'stretch',
  dataFormat: 'channels_last',
  upright: undefined,
  wasm: undefined,
};

/** @param {ImageOptions} options */
export function checkedOptions(options) {
  const checked = withDefaults(options, DEFAULTS);
  const { width, height, channels, mode, interpolation, fit, dataFormat } = checked;
  checkSizes({ width, height });
  checkChoice('mode', mode, Object.keys(MODES));
  checkChoice(`With ${mode}, channels`, channels, MODES[mode].centres.length > 1 ? [3] : [1, 3, 4]);
  checkChoice('interpolation', interpolation, INTERPOLATIONS);
  checkChoice('fit', fit, ['stretch', 'crop', 'pad']);
  checkChoice('dataFormat', dataFormat, DATA_FORMATS);
  return checked;
}

/**
 * The matrix and offsets that `km_map_colours` takes.
 * @param {keyof typeof MODES} mode
 * @param {number} channels
 * @param {number[]} [grey]
 */
export function colourMap(mode, channels, grey = GREY) {
  const { centres, spreads } = MODES[mode];
  const colours = new Float32Array(20);
  for (let to = 0; to < channels; to++) {
    const spread = spreads[to % spreads.length];
    const source = mode === 'caffe' ? 2 - to : to;
    for (let from = 0; from < 4; from++) {
      colours[from * 4 + to] = (channels === 1 ? grey[from] : Number(from === source)) / spread;
    }
    colours[16 + to] = -centres[to % centres.length] / spread || 0;
  }
  return colours;
}

/**
 * @param {Float32Array} data
 * @param {number} channels
 */
function channelsFirst(data, channels) {
  const area = data.length / channels;
  return data.map((_, at) => data[(at % area) * channels + Math.floor(at / area)]);
}

/**
 * An image as a batch of one, resized and scaled to the numbers that Keras gives.
 * @param {import('./pixels.js').ImageSource} source
 * @param {ImageOptions} [options]
 * @returns {Promise<{data: Float32Array, shape: number[], dtype: 'float32'}>}
 */
export async function imageToTensor(source, options = {}) {
  const settings = checkedOptions(options);
  try {
    return await convert(await readPixels(source, settings), settings);
  } catch (cause) {
    throw hostRefusal(cause, 'this image');
  }
}

/**
 * @param {import('./pixels.js').Rgba} whole
 * @param {ReturnType<typeof checkedOptions>} settings
 * @returns {ReturnType<typeof imageToTensor>}
 */
async function convert(whole, settings) {
  const { width = whole.width, height = whole.height, channels, fit, wasm } = settings;
  const image = fit === 'stretch' ? whole : fitAspect(whole, width, height, fit);
  const size = width * height * channels * 4;
  const bytes = size + image.data.length;
  checkBytes(bytes);

  let data = new Float32Array(size / 4);
  const engine = await acquireEngine({ wasm, bytes: bytes > LARGEST_SHARING_IMAGE ? bytes : 0 });
  let out = 0;
  try {
    out = engine.call('km_host_allocate', size) >>> 0;
    const from = [image.height, image.width];
    const to = [height, width, channels];
    const filter = [INTERPOLATIONS.indexOf(settings.interpolation), Boolean(settings.antialias)];
    engine.withCopy(image.data, (rgba) =>
      engine.withCopy(colourMap(settings.mode, channels, whole.grey), (colours) =>
        engine.call('km_resize_pixels', rgba, ...from, out, ...to, ...filter, colours),
      ),
    );
    data.set(new Float32Array(engine.bytes().buffer, out, data.length));
  } finally {
    engine.exports.km_free(out);
    engine.release();
  }
  const isFirst = settings.dataFormat === 'channels_first';
  if (isFirst) data = channelsFirst(data, channels);
  const shape = isFirst ? [1, channels, height, width] : [1, height, width, channels];
  return { data, shape, dtype: 'float32' };
}
