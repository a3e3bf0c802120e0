import { box, button, canvasOf, checkbox, contextOf, element, hint } from '../dom.js';
import { Prompt } from './editor.js';

const SIDE = 280;
const KEY_STEP = 14;
/** @type {Record<string, number[]>} */
const MOVES = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/**
 * Where MNIST would put the ink: scaled to 20 pixels of 28, with its centre of mass in the middle.
 * @param {ImageData} image
 * @returns {number[]} The left, top and side of the square to show the model.
 */
function frameOfInk({ data }) {
  let [left, top, right, bottom, mass, sumX, sumY] = [SIDE, SIDE, 0, 0, 0, 0, 0];
  for (let y = 0; y < SIDE; y++) {
    for (let x = 0; x < SIDE; x++) {
      const ink = data[(y * SIDE + x) * 4 + 3];
      if (ink < 32) continue;
      [left, right] = [Math.min(left, x), Math.max(right, x)];
      [top, bottom] = [Math.min(top, y), Math.max(bottom, y)];
      mass += ink;
      sumX += ink * x;
      sumY += ink * y;
    }
  }
  if (!mass) return [0, 0, SIDE];
  const side = Math.max(right - left, bottom - top, SIDE / 4) * (28 / 20);
  return [sumX / mass - side / 2, sumY / mass - side / 2, side];
}

/**
 * The mean ink, from 0 to 1, in each cell of a grid laid over `frame`.
 * @param {ImageData} image @param {number[]} frame @param {number} width @param {number} height
 */
function shrink({ data }, [left, top, side], width, height) {
  const TAPS = 6;
  const cells = new Float32Array(width * height);
  for (let row = 0; row < height * TAPS; row++) {
    const y = Math.floor(top + ((row + 0.5) * side) / (height * TAPS));
    for (let column = 0; column < width * TAPS; column++) {
      const x = Math.floor(left + ((column + 0.5) * side) / (width * TAPS));
      if (x < 0 || y < 0 || x >= SIDE || y >= SIDE) continue;
      const cell = Math.floor(row / TAPS) * width + Math.floor(column / TAPS);
      cells[cell] += data[(y * SIDE + x) * 4 + 3] / (255 * TAPS * TAPS);
    }
  }
  return cells;
}

/** White ink on a transparent layer, drawn by pointer or keys. @param {() => void} changed */
function createSurface(changed) {
  const canvas = element('canvas', { className: 'pad', width: SIDE, height: SIDE, tabIndex: 0 });
  canvas.setAttribute('role', 'application');
  canvas.setAttribute('aria-label', 'Drawing pad');
  canvas.setAttribute('aria-describedby', 'pad-keys');
  const ink = contextOf(element('canvas', { width: SIDE, height: SIDE }));
  Object.assign(ink, { strokeStyle: '#fff', lineWidth: 22, lineCap: 'round' });
  const pen = { x: SIDE / 2, y: SIDE / 4, isDown: false };
  let holdsExample = false;

  function show() {
    const screen = contextOf(canvas);
    screen.clearRect(0, 0, SIDE, SIDE);
    screen.drawImage(ink.canvas, 0, 0);
    if (!canvas.matches(':focus-visible')) return;
    Object.assign(screen, { strokeStyle: pen.isDown ? '#f5a25d' : '#a59cff', lineWidth: 3 });
    screen.strokeRect(pen.x - 12, pen.y - 12, 24, 24);
  }

  /** Wipes the pad, leaving `example` on it until the next stroke. @param {CanvasImageSource} [example] */
  function reset(example) {
    ink.clearRect(0, 0, SIDE, SIDE);
    if (example) ink.drawImage(example, 0, 0, SIDE, SIDE);
    holdsExample = Boolean(example);
    pen.isDown = false;
    show();
    changed();
  }

  /** @param {number} x @param {number} y */
  function moveTo(x, y) {
    if (pen.isDown) {
      ink.stroke(new Path2D(`M${pen.x} ${pen.y}L${x + 0.01} ${y}`));
      changed();
    }
    Object.assign(pen, { x, y });
    show();
  }

  function press() {
    if (holdsExample) reset();
    pen.isDown = true;
    moveTo(pen.x, pen.y);
  }

  function lift() {
    pen.isDown = false;
    show();
  }

  /** @param {PointerEvent} event */
  function follow({ offsetX, offsetY }) {
    moveTo((offsetX * SIDE) / canvas.clientWidth, (offsetY * SIDE) / canvas.clientHeight);
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    lift();
    follow(event);
    press();
  };
  canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && follow(event);
  canvas.onpointerup = canvas.onpointercancel = canvas.onblur = lift;
  canvas.onfocus = show;
  canvas.onkeydown = (event) => {
    const move = MOVES[event.key];
    /** @type {(from: number, by: number) => number} */
    const step = (from, by) => Math.max(0, Math.min(from + by * KEY_STEP, SIDE));
    if (move) moveTo(step(pen.x, move[0]), step(pen.y, move[1]));
    else if (event.key === ' ' || event.key === 'Enter') (pen.isDown ? lift : press)();
    else if (event.key === 'Delete' || event.key === 'Backspace') reset();
    else return;
    event.preventDefault();
  };
  return { canvas, reset, read: () => ink.getImageData(0, 0, SIDE, SIDE) };
}

/** @param {number[]} levels From 0 to 255, for a square. */
function inkOf(levels) {
  const pixels = new Uint8ClampedArray(levels.flatMap((level) => [255, 255, 255, level]));
  return canvasOf(new ImageData(pixels, Math.sqrt(levels.length)));
}

/**
 * @param {import('./editor.js').Picture} picture
 * @param {() => import('../worker/range.js').Range['mode']} mode
 * @param {() => void} changed
 * @param {number[][]} examples
 * @returns {import('./editor.js').Editor}
 */
export function createPad({ shape, ...size }, mode, changed, examples) {
  const { width, height } = size;
  const surface = createSurface(changed);
  const centre = checkbox('Centre', changed, width === 28);
  const invert = checkbox('Invert', changed);
  const actions = box(
    'actions',
    button('Clear', () => surface.reset()),
  );
  let shown = 0;
  if (examples.length) {
    const showNext = () => surface.reset(inkOf(examples[shown++ % examples.length]));
    actions.append(button('Sample', showNext));
    showNext();
  }
  actions.append(centre.label, invert.label);
  const keys = hint('Arrow keys move the pen, Space lowers and lifts it, and Delete clears.');
  Object.assign(keys, { id: 'pad-keys', className: 'hint pad-keys' });
  return {
    element: box('stack', surface.canvas, keys, actions),
    read() {
      const isInverted = invert.input.checked;
      surface.canvas.classList.toggle('inverted', isInverted);
      const image = surface.read();
      const cells = shrink(
        image,
        centre.input.checked ? frameOfInk(image) : [0, 0, SIDE],
        width,
        height,
      );
      if (!cells.some(Boolean)) throw new Prompt('Draw on the pad.');
      const data = Uint8ClampedArray.from(cells, (ink) => 255 * (isInverted ? 1 - ink : ink));
      return {
        recipe: { kind: 'picture', shape, options: { ...size, mode: mode() }, source: 'pad' },
        value: { data, width, height },
      };
    },
  };
}
