import { KerasmError } from '../engine/errors.js';
import { hostRefusal } from '../engine/refusals.js';
import { checkBytes, checkSizes, isSize, withDefaults } from './checks.js';
import { isFileSource, kindOf, readBytes } from './files/bytes.js';
import { decodeWav } from './files/wav.js';
import { resampler } from './resample.js';

/** @typedef {{channels: Float32Array[], sampleRate: number}} Sound */

/**
 * A WAV file, an `AudioBuffer`, or one channel's samples from -1 to 1.
 * @typedef {import('./files/bytes.js').FileSource | AudioBuffer
 *   | {data: Float32Array, sampleRate: number}} AudioSource
 */

/**
 * @typedef {object} AudioOptions
 * @property {number} [sampleRate] By default the sound's own.
 * @property {number} [length] How many samples to cut it to, or to pad it to with silence.
 * @property {number} [channels] How many to take, from the first; 1 by default.
 * @property {boolean} [mix] Averages all the channels into one first.
 */

/** The filter's length grows with the rates. */
const HIGHEST_RATE = 384_000;

/**
 * @param {any} source
 * @returns {Promise<Sound>}
 */
async function readSound(source) {
  if (isFileSource(source)) {
    const bytes = await readBytes(source);
    if (kindOf(bytes) === 'WAV') return decodeWav(bytes);
    throw new KerasmError(
      'bad-input',
      'This is not a WAV file. In a browser, decodeAudioData makes an AudioBuffer of other formats.',
    );
  }
  const { data, sampleRate, numberOfChannels: length } = source ?? {};
  if (isSize(sampleRate) && data instanceof Float32Array) return { channels: [data], sampleRate };
  if (isSize(sampleRate) && source.getChannelData) {
    return { channels: Array.from({ length }, (_, at) => source.getChannelData(at)), sampleRate };
  }
  throw new KerasmError(
    'bad-input',
    'Expected a WAV file, an AudioBuffer, or {data, sampleRate} with a Float32Array and a whole rate.',
  );
}

/** @param {Float32Array[]} channels */
const mixed = (channels) =>
  channels[0].map(
    (_, at) => channels.reduce((sum, samples) => sum + samples[at], 0) / channels.length,
  );

/**
 * @param {Sound} sound
 * @param {AudioOptions & {channels: number}} settings
 * @returns {Awaited<ReturnType<typeof audioToTensor>>}
 */
function convert(sound, settings) {
  const { sampleRate = sound.sampleRate, channels: count } = settings;
  const highest = Math.max(sampleRate, sound.sampleRate);
  if (sampleRate !== sound.sampleRate && highest > HIGHEST_RATE) {
    throw new KerasmError(
      'limit',
      `Rates up to ${HIGHEST_RATE} are resampled, but not ${highest}.`,
    );
  }
  const channels = settings.mix ? [mixed(sound.channels)] : sound.channels;
  const ownLength = Math.ceil((channels[0].length * sampleRate) / sound.sampleRate);
  const { length = ownLength } = settings;
  checkBytes(length * count * 4, 'A sound');

  const resample = resampler(sound.sampleRate, sampleRate);
  const data = new Float32Array(length * count);
  for (let channel = 0; channel < count; channel++) {
    // TensorFlow too repeats the last channel.
    const from = channels[Math.min(channel, channels.length - 1)];
    const samples = resample(from, Math.min(length, ownLength));
    for (let at = 0; at < samples.length; at++) data[at * count + channel] = samples[at];
  }
  return { data, shape: [1, length, count], dtype: 'float32', sampleRate };
}

/**
 * A sound as a batch of one, with the numbers that `tf.audio.decode_wav` gives.
 * @param {AudioSource} source
 * @param {AudioOptions} [options]
 * @returns {Promise<{data: Float32Array, shape: number[], dtype: 'float32', sampleRate: number}>}
 */
export async function audioToTensor(source, options) {
  const defaults = { sampleRate: undefined, length: undefined, channels: 1, mix: false };
  const { mix, ...sizes } = withDefaults(options, defaults);
  checkSizes(sizes);
  try {
    return convert(await readSound(source), { mix, ...sizes });
  } catch (cause) {
    throw hostRefusal(cause, 'this sound');
  }
}
