// Offers the ways of filling each input that suit its shape and type.
import { box, dropdown, element } from '../dom.js';
import { mediumOf } from '../files.js';
import { formatShape } from '../format.js';
import { createImageInput } from './image.js';
import { createPad } from './pad.js';
import { createRangeControl } from './range.js';
import { asPicture, soundAxis } from './shapes.js';
import { createSoundInput } from './sound.js';
import { createNumberInput, createTextInput } from './typed.js';

/** @typedef {import('./editor.js').Editor} Editor */
/** @typedef {import('../worker/model.js').Overview['inputs'][number]} Input */

/** The sides of grey pictures that can be drawn, and that mostly are. */
const LARGEST_PAD = 64;
const LIKELY_PAD = 32;
/** An input this long is more likely a sound than a row of features. */
const LIKELY_SOUND = 8000;
/** The example was trained on ink from 0 to 1, which its graph does not show. */
const EXAMPLE_RANGE = /** @type {const} */ ({
  mode: 'unit',
  isSure: true,
  reason: 'it was trained so',
});

/**
 * The editors that suit an input, the likeliest first, and the control that those for pictures share.
 * @param {Input} spec @param {() => void} changed @param {number[][]} [examples]
 * @returns {{makers: Record<string, () => Editor>, shared?: HTMLElement}}
 */
function editorsFor(spec, changed, examples) {
  if (spec.dtype === 'string') return { makers: { Text: () => createTextInput(spec, changed) } };
  const Numbers = () => createNumberInput(spec, changed);
  const picture = asPicture(spec);
  if (picture && spec.range) {
    const { mode, element } = createRangeControl(
      examples ? EXAMPLE_RANGE : spec.range,
      picture.channels,
      changed,
    );
    const Draw = () => createPad(picture, mode, changed, examples ?? []);
    const Image = () => createImageInput(picture, mode, changed, spec.range?.fit);
    const side = picture.channels === 1 ? Math.max(picture.width, picture.height) : Infinity;
    const ways =
      side <= LIKELY_PAD ? { Draw, Image } : { Image, ...(side <= LARGEST_PAD && { Draw }) };
    return { makers: { ...ways, Numbers }, shared: element };
  }
  const axis = soundAxis(spec);
  if (axis < 0) return { makers: { Numbers } };
  const Sound = () => createSoundInput(spec, axis, changed);
  const isLikely =
    Number(spec.shape[axis]) >= LIKELY_SOUND || /audio|sound|speech|wave/i.test(spec.name);
  return { makers: isLikely ? { Sound, Numbers } : { Numbers, Sound } };
}

/**
 * One input's heading and editors. Each editor keeps what it holds while another is on show.
 * @param {Input} spec
 * @param {() => void} changed
 * @param {number[][]} [examples] Images for the drawing pad, as levels from 0 to 255.
 */
export function createInput(spec, changed, examples) {
  const { makers, shared = box('') } = editorsFor(spec, changed, examples);
  const kinds = Object.keys(makers);
  const frame = box('');
  /** @type {Record<string, Editor>} */
  const made = {};
  /** @type {Editor} */
  let editor;

  /** @param {string} name */
  function switchTo(name) {
    editor?.stop?.();
    made[name] ??= makers[name]();
    editor = made[name];
    kind.value = name;
    frame.replaceChildren(editor.element);
    shared.hidden = name !== 'Draw' && name !== 'Image';
    changed();
  }

  const kind = dropdown(Object.fromEntries(kinds.map((name) => [name, name])), () =>
    switchTo(kind.value),
  );
  Object.assign(kind, { ariaLabel: `How to fill ${spec.name}`, hidden: kinds.length < 2 });
  switchTo(kinds[0]);
  const caption = element(
    'figcaption',
    { className: 'input-head' },
    `${spec.name} ${formatShape(spec.shape)}`,
    kind,
  );
  return {
    element: element('figure', {}, caption, frame, shared),
    read: () => editor.read(),
    stop: () => editor.stop?.(),
    /** Returns whether this input takes such files. @param {File} file */
    take(file) {
      // Only where numbers are on show is a table taken for them, and not for class names.
      const name = mediumOf(file) ?? (kind.value === 'Numbers' ? 'Numbers' : '');
      if (!makers[name]) return false;
      if (kind.value !== name) switchTo(name);
      editor.take?.(file);
      return true;
    },
  };
}
