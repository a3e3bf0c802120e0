// Classifies ten digits that the model never saw in training. `make run` runs this.
import { readFile } from 'node:fs/promises';
import { loadModel } from 'kerasm';
import { topK } from 'kerasm/top-k';

const MODELS = new URL('../../web/models/', import.meta.url);
const SIDE = 28;

/** Draws digits side by side, one character for each 2 by 4 pixels. @param {number[][]} images */
function draw(images) {
  /** @type {(pixels: number[], row: number, column: number) => number} */
  const isInked = (pixels, row, column) => {
    const at = row * SIDE + column;
    return Number(pixels[at] + pixels[at + 1] + pixels[at + SIDE] + pixels[at + SIDE + 1] > 250);
  };
  const lines = [];
  for (let row = 2; row < SIDE - 2; row += 4) {
    let line = '';
    for (const pixels of images) {
      for (let column = 0; column < SIDE; column += 2) {
        line += ' ▀▄█'[isInked(pixels, row, column) + 2 * isInked(pixels, row + 2, column)];
      }
    }
    lines.push(line.trimEnd());
  }
  return lines.join('\n');
}

/** @type {{label: number, pixels: number[]}[]} */
const samples = JSON.parse(await readFile(new URL('digits.json', MODELS), 'utf8'));
const images = samples.map(({ pixels }) => pixels);
const batch = Float32Array.from(images.flat(), (level) => level / 255);

const start = performance.now();
const model = await loadModel(new URL('digits.keras', MODELS));
const loaded = performance.now();
const best = topK(model.predict(batch), 1).flat();
const predicted = performance.now();
model.dispose();

for (const first of [0, 5]) {
  const captions = best
    .slice(first, first + 5)
    .map(({ index, value }) => `   ${index}: ${(value * 100).toFixed(1)}%`.padEnd(SIDE / 2));
  console.log(`${draw(images.slice(first, first + 5))}\n${captions.join('').trimEnd()}\n`);
}
const right = best.filter(({ index }, at) => index === samples[at].label).length;
console.log(
  `${right} of ${samples.length} right. Loading took ${(loaded - start).toFixed(1)} ms, ` +
    `and the first prediction ${(predicted - loaded).toFixed(1)} ms.`,
);
