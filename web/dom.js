// Pages are built from elements and text nodes only, so a name from a model's file stays text.

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {...(Node | string)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} label @param {() => void} onclick */
export const button = (label, onclick, className = '') =>
  element('button', { type: 'button', className, onclick }, label);

/** @param {string} className @param {...(Node | string)} children */
export const box = (className, ...children) => element('div', { className }, ...children);

/** @param {string} text */
export const hint = (text) => element('p', { className: 'hint' }, text);

/** @param {string} text */
export const warning = (text) => element('p', { className: 'hint warning' }, text);

/** @param {string} text */
export const errorNote = (text) => element('p', { className: 'error' }, text);

/** @param {Record<string, string>} labels By value. @param {() => void} onchange */
export function dropdown(labels, onchange) {
  const options = Object.entries(labels).map(([value, text]) => element('option', { value }, text));
  return element('select', { onchange }, ...options);
}

/** @param {string} text @param {HTMLElement} control */
export const labelled = (text, control) => element('label', {}, text, control);

/** @param {string} text @param {() => void} onchange */
export function checkbox(text, onchange, checked = false) {
  const input = element('input', { type: 'checkbox', checked, onchange });
  return { input, label: element('label', {}, input, text) };
}

/** @param {HTMLCanvasElement} canvas */
export const contextOf = (canvas) =>
  /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { willReadFrequently: true }));

/** @param {ImageData} image */
export function canvasOf(image) {
  const canvas = element('canvas', { width: image.width, height: image.height });
  contextOf(canvas).putImageData(image, 0, 0);
  return canvas;
}

/** A bar filled to `share`, from -1 to 1. @param {number} share */
export function bar(share) {
  const fill = element('span', { className: share < 0 ? 'fill negative' : 'fill' });
  fill.style.width = `${Math.min(Math.abs(share) || 0, 1) * 100}%`;
  return element('span', { className: 'track' }, fill);
}

/** @type {Record<string, number>} */
const STEPS = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1, Home: -1e9, End: 1e9 };

/**
 * Makes a long list of buttons one tab stop, within which the arrow keys move and choose.
 * @param {HTMLButtonElement[]} buttons
 * @returns {(at: number) => void} Marks the chosen one, or with -1 none.
 */
export function choiceGroup(buttons) {
  buttons.forEach((each, at) => {
    each.onkeydown = (event) => {
      if (!STEPS[event.key]) return;
      event.preventDefault();
      const next = buttons[Math.max(0, Math.min(at + STEPS[event.key], buttons.length - 1))];
      next.focus();
      next.click();
    };
  });
  return (chosen) => {
    buttons.forEach((each, at) => {
      each.tabIndex = at === Math.max(chosen, 0) ? 0 : -1;
      each.setAttribute('aria-current', String(at === chosen));
    });
  };
}

/** Leaves a live region alone when it has nothing new to say. @param {string} id @param {string} text */
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/**
 * Scrolls `frame`, and nothing around it, until `child` is in it.
 * @param {HTMLElement} frame @param {Element} child @param {number} [covered] Pixels at its top.
 */
export function reveal(frame, child, covered = 0) {
  const [outer, inner] = [frame, child].map((each) => each.getBoundingClientRect());
  /** @type {(start: number, size: number, room: number) => number} */
  const distance = (start, size, room) =>
    start < 0 || start + size > room ? start + (size - room) / 2 : 0;
  frame.scrollBy(
    distance(inner.left - outer.left, inner.width, frame.clientWidth),
    distance(inner.top - outer.top - covered, inner.height, frame.clientHeight - covered),
  );
}
