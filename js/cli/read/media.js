// Pictures and sounds: a row for each file, which carries the file's name.
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { audioToTensor } from '../../audio.js';
import { optionsForInput } from '../../helpers/image-input.js';
import { INTERPOLATIONS } from '../../helpers/interpolations.js';
import { choiceOf, toCount } from '../flags.js';
import { inputError, plural, printable, quote, shapeText } from '../terminal.js';
import { fittedShape, widthOf } from './rows.js';

/** @typedef {import('../flags.js').Flags} Flags */
/** @typedef {import('./rows.js').Input} Input */
/** @typedef {(bytes: Uint8Array, input: Input, flags: Flags) => Promise<import('./rows.js').Tensor>} Converter */

const READ = /\.(jpe?g|jfif|png|wav)$/i;
const NOT_READ = /\.(avif|bmp|gif|hei[cf]|tiff?|webp|aac|flac|m4a|mp3|ogg|opus)$/i;

/** @param {string} path */
const isFolder = (path) => statSync(path, { throwIfNoEntry: false })?.isDirectory();

/** A picture or sound by its name, or a folder. @param {string} path */
export const isMediaPath = (path) => READ.test(path) || NOT_READ.test(path) || isFolder(path);

/**
 * Hidden files are left out, such as those that macOS puts beside each picture.
 * @param {string} folder
 * @returns {string[]}
 */
const filesUnder = (folder) =>
  readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.'))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() ? filesUnder(path) : path;
    });

/** The path itself or, for a folder, the pictures and sounds at any depth in it. @param {string} path */
export function expanded(path) {
  if (!isFolder(path)) return [path];
  const files = filesUnder(path);
  const others = files.filter((file) => NOT_READ.test(file));
  if (others.length) {
    const left = `${plural(others.length, 'file')} in other formats, such as ${quote(others[0])}`;
    console.error(printable(`kerasm: Only JPEG, PNG and WAV are read. Leaving out ${left}.`));
  }
  const media = files.filter((file) => READ.test(file));
  if (media.length) return media;
  throw inputError(`The folder ${quote(path)} holds no JPEG, PNG or WAV file.`);
}

/** @type {Converter} */
async function toPicture(bytes, input, flags) {
  const { imageToTensor } = await import('../../image.js');
  const options = /** @type {import('../../image.js').ImageOptions} */ ({
    mode: choiceOf(flags, 'mode', ['raw', 'unit', 'tf', 'caffe', 'torch']),
    fit: choiceOf(flags, 'fit', ['stretch', 'crop', 'pad']),
    interpolation: choiceOf(flags, 'interpolation', INTERPOLATIONS),
    antialias: flags.antialias,
    upright: flags.upright,
  });
  if (input.shape.length !== 2) {
    const { data, shape } = await imageToTensor(bytes, { ...options, ...optionsForInput(input) });
    return { data, shape: shape.slice(1) };
  }
  // A flat input tells no size, so the picture must fill it as it is, in colour or else in grey.
  const colour = await imageToTensor(bytes, options);
  const isGrey = colour.data.length !== widthOf(input);
  const { data } = isGrey ? await imageToTensor(bytes, { ...options, channels: 1 }) : colour;
  return { data, shape: fittedShape([data.length], input) };
}

/** @type {Converter} */
async function toSound(bytes, { name, shape }, flags) {
  if (shape.length < 2 || shape.length > 3) {
    throw inputError(
      `the input ${quote(name)} is ${shapeText(shape)}, which is not the shape of sounds.`,
    );
  }
  const [, length, channels] = shape.map((size) => size ?? undefined);
  const options = { channels, mix: flags.mix };
  const rate = flags['sample-rate'];
  // A model does not record its rate. A sound that overruns it most likely has a higher one.
  const own = rate === undefined ? await audioToTensor(bytes, options) : undefined;
  if (own && length && own.shape[1] > length) {
    throw inputError(
      `it has ${own.shape[1]} samples, at ${own.sampleRate} a second, but the model takes ${length}. ` +
        "Give the model's --sample-rate, and the sound is resampled and cut to fit.",
    );
  }
  const sampleRate = own?.sampleRate ?? toCount('sample-rate', rate);
  const sound = await audioToTensor(bytes, { ...options, length, sampleRate });
  return { data: sound.data, shape: sound.shape.slice(1, shape.length) };
}

/**
 * @param {Converter} convert
 * @returns {import('./inputs.js').Reader}
 */
const readerOf = (convert) =>
  async function* (source, [input], flags) {
    try {
      // The helpers refuse what is past their limit.
      const tensor = await convert(await source.take(2 ** 30 + 1), input, flags);
      yield { count: 1, tensors: [tensor], ids: { name: 'file', data: [source.name] } };
    } catch (thrown) {
      const { code, message } = /** @type {any} */ (thrown);
      throw typeof code === 'string' && code !== 'usage' ? source.error(message) : thrown;
    }
  };

export const pictureRows = readerOf(toPicture);
export const soundRows = readerOf(toSound);
