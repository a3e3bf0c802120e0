// Offers the ways of filling each input that suit its shape and type.
import { box, dropdown, element } from '../dom.js';
import { formatShape } from '../format.js';
import { createImageInput } from './image.js';
import { createPad } from './pad.js';
import { createNumberInput, createTextInput } from './typed.js';

/** @typedef {{name: string, shape: (number | null)[], dtype: string}} Spec */
/**
 * @typedef {object} Picture An input seen as one image.
 * @property {number} width
 * @property {number} height
 * @property {1 | 3 | 4} channels
 * @property {'channels_last' | 'channels_first'} dataFormat
 * @property {number[]} shape
 */
/** @typedef {{element: HTMLElement, read: () => unknown, takeImage?: (file: File) => void}} Editor */
/**
 * @template For
 * @typedef {(input: For, changed: () => void, examples: number[][]) => Editor} CreateEditor
 */

const ANY_SIDE = 224;
const SMALLEST_SIDE = 8;
const LARGEST_PAD = 64;
const MNIST_SIDE = 28;

/** @param {unknown} size @returns {size is 1 | 3 | 4} */
const isChannelCount = (size) => size === 1 || size === 3 || size === 4;

/** @param {Spec} spec @returns {Picture | undefined} */
function asPicture({ shape: [batch, ...sizes] }) {
  if ((batch ?? 1) !== 1) return undefined;
  const shape = [1, ...sizes.map((size) => size ?? ANY_SIDE)];
  const isFirst = sizes.length === 3 && !isChannelCount(sizes[2]);
  let [height, width, channels] = isFirst ? [shape[2], shape[3], shape[1]] : shape.slice(1);
  if (sizes.length < 3) {
    // Flat and two-axis inputs are seldom images, but for MNIST's.
    if (String(sizes) !== '784' && String(sizes) !== '28,28') return undefined;
    [height, width, channels] = [MNIST_SIDE, MNIST_SIDE, 1];
  }
  if (sizes.length > 3 || !isChannelCount(channels)) return undefined;
  if (Math.min(width, height) < SMALLEST_SIDE) return undefined;
  return {
    width,
    height,
    channels,
    shape,
    dataFormat: isFirst ? 'channels_first' : 'channels_last',
  };
}

/**
 * The editors that suit an input, the likeliest first.
 * @param {Spec} spec @param {() => void} changed @param {number[][]} examples
 */
function editorsFor(spec, changed, examples) {
  if (spec.dtype === 'string') return { Text: () => createTextInput(spec, changed, examples) };
  /** @type {Record<string, () => Editor>} */
  const editors = {};
  const picture = asPicture(spec);
  if (picture?.channels === 1 && Math.max(picture.width, picture.height) <= LARGEST_PAD) {
    editors.Draw = () => createPad(picture, changed, examples);
  }
  if (picture) editors.Image = () => createImageInput(picture, changed, examples);
  editors.Numbers = () => createNumberInput(spec, changed, examples);
  return editors;
}

/**
 * One input's heading and editor.
 * @param {Spec} spec
 * @param {() => void} changed
 * @param {number[][]} examples Images for the drawing pad, as levels from 0 to 255.
 */
export function createInput(spec, changed, examples) {
  /** @type {Record<string, () => Editor>} */
  const editors = editorsFor(spec, changed, examples);
  const kinds = Object.keys(editors);
  let editor = editors[kinds[0]]();

  function switchEditor() {
    const next = editors[kind.value]();
    editor.element.replaceWith(next.element);
    editor = next;
    changed();
  }

  const kind = dropdown(Object.fromEntries(kinds.map((name) => [name, name])), switchEditor);
  Object.assign(kind, { ariaLabel: `How to fill ${spec.name}`, hidden: kinds.length < 2 });
  const caption = element(
    'figcaption',
    { className: 'input-head' },
    `${spec.name} ${formatShape(spec.shape)}`,
    kind,
  );
  return {
    element: element('figure', {}, caption, box('', editor.element)),
    read: () => editor.read(),
    /** Returns whether this input takes images. @param {File} file */
    takeImage(file) {
      if (!editors.Image) return false;
      if (!editor.takeImage) {
        kind.value = 'Image';
        switchEditor();
      }
      editor.takeImage?.(file);
      return true;
    },
  };
}
