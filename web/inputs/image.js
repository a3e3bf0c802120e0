import { imageToTensor } from 'kerasm/image';
import { box, button, contextOf, dropdown, element } from '../dom.js';
import { acceptChoices } from '../files.js';

const MODES = {
  unit: '0 to 1',
  raw: '0 to 255 (EfficientNet)',
  tf: '-1 to 1 (MobileNet)',
  caffe: 'Caffe (ResNet50, VGG)',
  torch: 'Torch (DenseNet)',
};

/** Something to look at until a picture is chosen. @param {HTMLCanvasElement} canvas */
function paintTestCard(canvas) {
  const context = contextOf(Object.assign(canvas, { width: 240, height: 240 }));
  for (const [color, path] of [
    ['#8ecdf5', 'M0 0h240v240H0z'],
    ['#ffd75e', 'M150 60a30 30 0 1 0 0-.1z'],
    ['#56608f', 'M-20 200L80 70l70 90 35-40 75 80z'],
    ['#3f9a58', 'M0 190q120-40 240 5v45H0z'],
  ]) {
    context.fillStyle = color;
    context.fill(new Path2D(path));
  }
}

/** @type {import('./index.js').CreateEditor<import('./index.js').Picture>} */
export function createImageInput({ width, height, channels, dataFormat, shape }, changed) {
  const preview = element('canvas', { className: 'preview', role: 'img', ariaLabel: 'The input' });
  paintTestCard(preview);
  const mode = dropdown(
    channels === 3 ? MODES : { unit: MODES.unit, raw: '0 to 255', tf: '-1 to 1' },
    changed,
  );
  let painted = Promise.resolve();

  /** @param {File} file */
  async function paint(file) {
    const bitmap = await createImageBitmap(file).catch(() => {
      throw new Error(`This browser cannot read ${file.name} as an image. Try a PNG or a JPEG.`);
    });
    Object.assign(preview, { width: bitmap.width, height: bitmap.height });
    contextOf(preview).drawImage(bitmap, 0, 0);
    bitmap.close();
  }

  /** @param {File} file */
  function takeImage(file) {
    painted = paint(file);
    painted.then(changed, changed);
  }

  const chooser = element('input', { type: 'file', accept: 'image/*', hidden: true });
  const choose = button(
    'Choose image…',
    acceptChoices(chooser, ([file]) => takeImage(file)),
  );
  return {
    element: box(
      'stack',
      preview,
      box('actions', choose, chooser, element('label', {}, 'Values', mode)),
    ),
    takeImage,
    async read() {
      await painted;
      const options = {
        width,
        height,
        channels,
        dataFormat,
        mode: /** @type {'unit'} */ (mode.value),
      };
      return { data: (await imageToTensor(preview, options)).data, shape };
    },
  };
}
