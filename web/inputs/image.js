// A picture from a file or the camera.
import { box, checkbox, contextOf, dropdown, element, hint, labelled } from '../dom.js';
import { fileButton } from '../files.js';
import { createDeviceButton } from './devices.js';
import { wash } from './washes.js';

const PREVIEW_SIDE = 400;
const FITS = { stretch: 'Stretch', crop: 'Crop', pad: 'Pad' };
const CAMERA = { video: { facingMode: 'environment', width: 640, height: 480 } };

/** Something to look at until a picture is chosen. */
function testCard() {
  const canvas = element('canvas', { width: 240, height: 240 });
  const context = contextOf(canvas);
  for (const [color, path] of [
    ['#8ecdf5', 'M0 0h240v240H0z'],
    ['#ffd75e', 'M150 60a30 30 0 1 0 0-.1z'],
    ['#56608f', 'M-20 200L80 70l70 90 35-40 75 80z'],
    ['#3f9a58', 'M0 190q120-40 240 5v45H0z'],
  ]) {
    context.fillStyle = color;
    context.fill(new Path2D(path));
  }
  return canvas;
}

/**
 * Draws `image` small, and tells whether any of it is transparent.
 * @param {HTMLCanvasElement} preview @param {HTMLCanvasElement | ImageBitmap} image
 */
function drawPreview(preview, image) {
  const scale = Math.min(PREVIEW_SIDE / Math.max(image.width, image.height), 1);
  const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
  const context = contextOf(Object.assign(preview, { width, height }));
  context.drawImage(image, 0, 0, width, height);
  return context
    .getImageData(0, 0, width, height)
    .data.some((level, at) => at % 4 === 3 && level < 255);
}

/**
 * Calls `seen` with each frame of the camera. The last one stays on the canvas.
 * @param {MediaStream} srcObject @param {AbortSignal} stopped
 * @param {(frame: HTMLCanvasElement) => void} seen
 */
async function watch(srcObject, stopped, seen) {
  const video = element('video', { srcObject, muted: true, playsInline: true });
  const frame = element('canvas');
  await video.play();
  video.requestVideoFrameCallback(function takeFrame() {
    if (stopped.aborted) return;
    Object.assign(frame, { width: video.videoWidth, height: video.videoHeight });
    contextOf(frame).drawImage(video, 0, 0);
    seen(frame);
    video.requestVideoFrameCallback(takeFrame);
  });
}

/** Keras reads the stored values, and applies no colour profile. @param {File} file */
const decode = (file) =>
  createImageBitmap(file, { colorSpaceConversion: 'none' }).catch(() => {
    throw new Error(`This browser cannot read ${file.name} as an image. Try a PNG or a JPEG.`);
  });

/**
 * @param {import('./editor.js').Picture} picture
 * @param {() => import('../worker/range.js').Range['mode']} mode
 * @param {() => void} changed
 * @param {keyof typeof FITS} [usualFit]
 * @returns {import('./editor.js').Editor}
 */
export function createImageInput({ shape, ...size }, mode, changed, usualFit = 'stretch') {
  const preview = element('canvas', { className: 'preview', role: 'img', ariaLabel: 'The input' });
  const standIn = hint('This is a stand-in. Choose or drop a picture of your own.');
  const fit = Object.assign(dropdown(FITS, changed), { value: usualFit });
  const invert = checkbox('Invert', changed);
  const background = dropdown({ white: 'White', black: 'Black' }, changed);
  const backgroundLabel = Object.assign(labelled('Background', background), { hidden: true });
  /** @type {{image: Promise<HTMLCanvasElement | ImageBitmap>, source: 'file' | 'camera'}} */
  let current = { image: Promise.resolve(testCard()), source: 'file' };

  /** @param {typeof current.image} image @param {typeof current.source} source */
  function show(image, source) {
    current = { image, source };
    standIn.hidden = true;
    image.then(changed, changed);
  }

  const camera = createDeviceButton(
    'Camera',
    CAMERA,
    (stream, stopped) => watch(stream, stopped, (frame) => show(Promise.resolve(frame), 'camera')),
    (error) => show(Promise.reject(error), 'camera'),
  );

  /** @param {File} file */
  function take(file) {
    camera.stop();
    show(decode(file), 'file');
  }

  return {
    element: box(
      'stack',
      preview,
      standIn,
      box('actions', fileButton('Choose image…', 'image/*', take), camera.element),
      box(
        'actions',
        labelled(`Fit to ${size.width} × ${size.height}`, fit),
        invert.label,
        backgroundLabel,
      ),
    ),
    take,
    stop: camera.stop,
    async read() {
      const { source } = current;
      const image = await current.image;
      const needsBackground = drawPreview(preview, image) && size.channels < 4;
      const look = {
        background: needsBackground ? background.value : undefined,
        invert: invert.input.checked,
      };
      backgroundLabel.hidden = !needsBackground;
      wash(contextOf(preview), look);
      const options = { ...size, mode: mode(), fit: /** @type {keyof typeof FITS} */ (fit.value) };
      return {
        recipe: { kind: 'picture', shape, options, source, ...look },
        value: await createImageBitmap(image),
      };
    },
  };
}
