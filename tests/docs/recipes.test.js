// Runs docs/recipes.md on the files of fixtures/. printed.json has what the same steps give in Keras.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { launchChromium, serve } from '../support/browser.js';
import { ROOT } from '../support/digits.js';
import { examplesIn, linkedProject } from './pages.js';

const PAGE = 'docs/recipes.md';
const PRELUDE = `
let draws = 0;
const draw = () => (++draws * 0.618) % 1;
console.log = (...values) => process.stdout.write(JSON.stringify(values) + '\\n');
`;

const folder = linkedProject();
cpSync(new URL('fixtures', import.meta.url), folder, { recursive: true });
const printed = JSON.parse(readFileSync(join(folder, 'printed.json'), 'utf8'));

const [html] = examplesIn(PAGE, 'html');
const recipes = examplesIn(PAGE);
const webcam = recipes.find(({ heading }) => heading === html.heading);

for (const { heading, code } of recipes.filter((recipe) => recipe !== webcam)) {
  test(`"${heading}" gives what Keras gives`, () => {
    writeFileSync(join(folder, 'recipe.mjs'), PRELUDE + code.replace('Math.random', 'draw'));
    const output = execFileSync(process.execPath, ['recipe.mjs'], { cwd: folder });
    const lines = String(output).trim().split('\n');
    const wanted = printed[heading];
    const snapped = lines.map((line, row) =>
      JSON.parse(line).map((value, column) => {
        const want = wanted[row]?.[column];
        return Math.abs(value - want) < 1e-4 ? want : value;
      }),
    );
    assert.deepEqual(snapped, wanted);
  });
}

/** A camera that films a canvas, which is black until `showPhoto` is called. */
function fakeCamera() {
  const canvas = Object.assign(document.createElement('canvas'), { width: 64, height: 48 });
  const context = canvas.getContext('2d', { alpha: false });
  const photo = new Image();
  window.showPhoto = () => Object.assign(photo, { src: 'photo.jpg' }).decode();
  setInterval(() => {
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.drawImage(photo, 0, 0);
  }, 100);
  navigator.mediaDevices.getUserMedia = async () => canvas.captureStream();
}

test(`"${webcam.heading}" follows what the camera sees`, async (t) => {
  writeFileSync(join(folder, 'index.html'), html.code);
  writeFileSync(join(folder, 'webcam.js'), webcam.code);
  cpSync(join(ROOT, 'js/dist'), join(folder, 'kerasm'), { recursive: true });
  const [site, browser] = [await serve(folder), await launchChromium()];
  t.after(() => browser.close().then(site.close));
  const page = await browser.newPage();
  await page.addInitScript(fakeCamera);
  await page.goto(site.url);

  const [[label, score]] = printed['An image classifier'];
  const ofPhoto = `${label}: ${score.toFixed(2)}`;
  assert.notEqual(await page.getByText(/^\w+: \d/).textContent(), ofPhoto);
  await page.evaluate(() => showPhoto());
  await page.getByText(ofPhoto).waitFor();
});
