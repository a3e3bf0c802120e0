// A sound from a file or the microphone.
import { audioToTensor } from 'kerasm/audio';
import { box, contextOf, dropdown, element, hint, labelled, warning } from '../dom.js';
import { fileButton } from '../files.js';
import { formatCount, formatValue, messageOf } from '../format.js';
import { createDeviceButton } from './devices.js';
import { Prompt } from './editor.js';

/** @typedef {{data: Float32Array, sampleRate: number}} Clip */

const RATES = [8000, 16000, 22050, 32000, 44100, 48000];
const USUAL_RATE = 16000;
/** For an input that takes any length: the most of a file, and the window on the microphone. */
const LONGEST_SECONDS = 30;
const LIVE_SECONDS = 2;
const UPDATES_PER_SECOND = 5;
const MICROPHONE = { audio: { echoCancellation: false, noiseSuppression: false } };

/** A WAV file is read as TensorFlow reads it, and any other by the browser. @param {File} file */
async function decode(file) {
  try {
    const source = /\.wav$/i.test(file.name)
      ? file
      : await new OfflineAudioContext(1, 1, 48000).decodeAudioData(await file.arrayBuffer());
    return await audioToTensor(source, { mix: true });
  } catch (error) {
    throw new Error(`Cannot read ${file.name} as a sound. ${messageOf(error)}`);
  }
}

/** @param {HTMLCanvasElement} canvas @param {Float32Array} samples */
function drawWave(canvas, samples) {
  const { width, height } = canvas;
  const context = Object.assign(contextOf(canvas), { fillStyle: '#a59cff' });
  context.clearRect(0, 0, width, height);
  const step = samples.length / width;
  for (let x = 0; x < width; x++) {
    const part = samples.subarray(x * step, Math.ceil((x + 1) * step));
    const peak = part.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0.01);
    context.fillRect(x, ((1 - peak) * height) / 2, 1, peak * height);
  }
}

/**
 * Calls `heard` with the latest `seconds()` of sound, several times a second.
 * @param {MediaStream} stream @param {AbortSignal} stopped
 * @param {() => number} seconds @param {(clip: Clip) => void} heard
 */
async function listen(stream, stopped, seconds, heard) {
  const context = new AudioContext();
  const { sampleRate } = context;
  stopped.addEventListener('abort', () => context.close());
  await context.audioWorklet.addModule(new URL('microphone.js', import.meta.url));
  const tap = new AudioWorkletNode(context, 'tap', { numberOfOutputs: 0 });
  /** @type {number[]} */
  let samples = [];
  let kept = 0;
  tap.port.onmessage = ({ data }) => {
    if (samples.push(...data) < kept + sampleRate / UPDATES_PER_SECOND || stopped.aborted) return;
    samples = samples.slice(-Math.ceil(seconds() * sampleRate));
    kept = samples.length;
    heard({ data: Float32Array.from(samples), sampleRate });
  };
  context.createMediaStreamSource(stream).connect(tap);
}

/**
 * @param {import('./editor.js').Spec} spec
 * @param {number} axis The one that holds the samples.
 * @param {() => void} changed
 * @returns {import('./editor.js').Editor}
 */
export function createSoundInput(spec, axis, changed) {
  const fixedLength = spec.shape[axis];
  const wave = element('canvas', {
    className: 'wave',
    width: 300,
    height: 90,
    role: 'img',
    ariaLabel: 'The sound',
  });
  const rate = dropdown(
    Object.fromEntries(RATES.map((hertz) => [hertz, `${formatCount(hertz)} Hz`])),
    changed,
  );
  rate.value = String(USUAL_RATE);
  const heard = hint('');
  /** @type {Promise<Clip> | undefined} */
  let clip;

  /** @param {Promise<Clip>} next */
  function show(next) {
    clip = next;
    next.then(changed, changed);
  }

  const seconds = () => (fixedLength ? fixedLength / Number(rate.value) : LIVE_SECONDS);
  const microphone = createDeviceButton(
    'Microphone',
    MICROPHONE,
    (stream, stopped) => listen(stream, stopped, seconds, (live) => show(Promise.resolve(live))),
    (error) => show(Promise.reject(error)),
  );

  /** @param {File} file */
  function take(file) {
    microphone.stop();
    show(decode(file));
  }

  return {
    element: box(
      'stack',
      wave,
      heard,
      box('actions', fileButton('Choose sound…', 'audio/*', take), microphone.element),
      labelled('Sample rate', rate),
      warning('The rate must match how the model was trained, or its answers will be wrong.'),
    ),
    take,
    stop: microphone.stop,
    async read() {
      if (!clip) throw new Prompt('Choose a sound, or turn the microphone on.');
      const { data: whole, sampleRate: ownRate } = await clip;
      const sampleRate = Number(rate.value);
      const duration = whole.length / ownRate;
      const longest = duration > LONGEST_SECONDS ? LONGEST_SECONDS * sampleRate : undefined;
      const options = { sampleRate, length: fixedLength ?? longest, mix: true };
      const { data } = await audioToTensor({ data: whole, sampleRate: ownRate }, options);
      drawWave(wave, data);
      const used = data.length / sampleRate;
      heard.textContent =
        used < duration - 0.01
          ? `The model hears the first ${formatValue(used)} s of ${duration.toFixed(1)} s.`
          : `${duration.toFixed(1)} s of sound.`;
      const shape = spec.shape.map((_, at) => (at === axis ? data.length : 1));
      return { recipe: { kind: 'sound', shape, options }, value: { data, shape } };
    },
  };
}
