// How answers, the graph and the layers are shown.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { zip } from '../support/zip.js';
import {
  answers,
  choose,
  colourAt,
  drop,
  file,
  load,
  modelFile,
  open,
  PHONE,
  picture,
  press,
  shows,
  textsOf,
} from './support.js';

const chances = (name, shape, activation) =>
  modelFile(name, { shape }, ['Activation', { activation }]);

test('classes come best first, named by a file, a zip or pasted text', async (t) => {
  const page = await open(t);
  const model = await chances('three.keras', [3], 'softmax');
  async function ranks(...names) {
    await page.getByLabel('Numbers for x').fill('0, 2, 1');
    await answers(page, `${names[0]}: 66.5%`);
    assert.deepEqual(await textsOf(page, '#outputs li > span:first-child'), names);
  }
  await load(page, model, file('labels.txt', '0 Paper\r\n1 Glass jar\r\n2 Tin\r\n'));
  await ranks('Glass jar', 'Tin', 'Paper');
  await choose(
    page,
    'Open model',
    file('metadata.json', '{"modelName": "m", "labels": ["a", "b", "c"]}'),
  );
  await ranks('b', 'c', 'a');
  await page.getByText('Class names').first().click();
  await page.locator('#label-text').fill("['cat', 'dog']");
  await shows(page, '#label-error', /2 names.*the model has 3/);
  await page.locator('#label-text').fill("['cat', 'dog', 'fox']");
  await ranks('dog', 'fox', 'cat');

  const members = { 'model.keras': readFileSync(model), 'labels.txt': 'x\ny\nz' };
  await load(page, file('converted.zip', zip(members, { deflate: true })));
  await ranks('y', 'z', 'x');
  await load(page, model);
  await page.getByLabel('Numbers for x').fill('0, 2, 1');
  await answers(page, 'Class 1: 66.5%');
});

test('a lone sigmoid is one probability', async (t) => {
  const page = await open(t);
  const model = await chances('one.keras', [1], 'sigmoid');
  await load(page, await chances('three.keras', [3], 'softmax'), file('other.txt', 'not\nthese'));
  await shows(page, '#label-error', 'not used');
  await load(page, model);
  await page.getByLabel('Numbers for x').fill('-1');
  await answers(page, 'Probability: 26.9%');
  await drop(page, file('classes.txt', 'cat\ndog'));
  await answers(page, 'cat: 73.1%');
  assert.deepEqual(await textsOf(page, '#outputs li'), ['dog26.9%']);
});

test('probabilities have a fixed scale, classes make one map, and tiles enlarge', async (t) => {
  const page = await open(t);
  const conv = (activation, kernel, bias) => [
    'Conv2D',
    { filters: bias.length, kernel_size: 1, activation, weights: [kernel, bias] },
  ];
  const halves = await picture(
    page,
    'halves.png',
    [16, 16],
    ['#f00', 0, 0, 16, 16],
    ['#0f0', 12, 0, 4, 16],
  );
  const shape = [16, 16, 3];

  await load(
    page,
    await modelFile('faint.keras', { shape }, conv('sigmoid', [4, 0, 0], [-12])),
    halves,
  );
  await shows(page, '#outputs', 'from 0.000006144 to 0.0003354, shown on a scale of 0 to 1');
  await answers(page, 'Nothing found');
  assert.deepEqual(await colourAt(page, '#outputs .segments', 0, 0), [255, 0, 0]);
  const faint = '#outputs [title="Channel 0"]';
  assert.deepEqual(await colourAt(page, faint, 0, 0), await colourAt(page, faint, 15, 0));

  const byColour = conv('softmax', [9, 0, 0, 0, 9, 0, 0, 0, 9], [0, 0, 0]);
  await load(
    page,
    await modelFile('parts.keras', { shape }, byColour),
    halves,
    file('names.txt', 'road\ngrass\nsky'),
  );
  await answers(page, 'Area: road 75.0%, grass 25.0%');
  const [road, grass] = [
    await colourAt(page, '#outputs', 0, 0),
    await colourAt(page, '#outputs', 15, 0),
  ];
  assert(road[0] > 100 && road[2] > 50, `red under blue, not ${road}`);
  assert(grass[1] > 150 && grass[0] > 100, `green under orange, not ${grass}`);

  for (const tile of ['#outputs .segments .tile', '#outputs .map', '#activations .tile']) {
    await page.locator(tile).first().click();
    assert((await page.locator('#zoom canvas').boundingBox()).height > 400);
    await page.keyboard.press('Escape');
  }
});

test('a sequence is a table, with the likeliest class of each step', async (t) => {
  const page = await open(t);
  await load(page, await chances('steps.keras', [null, 2], 'softmax'), file('tags.txt', 'in\nout'));
  await page.getByLabel('Numbers for x').fill('0, 1\n1, 0\n0, 9');
  await answers(page, /^out, in, out$/);
  assert.deepEqual((await textsOf(page, '.numbers td')).slice(0, 2), ['0.2689', '0.7311']);
});

test('nested models that reuse a name have their own times, and the table sorts', async (t) => {
  const page = await open(t);
  const g = await createBuilder();
  function nested(name, from, units) {
    const inputs = g.input({ shape: [from] });
    const outputs = g.layer('Dense', { name: 'dense', units })(inputs);
    return g.layer(g.model({ name, inputs, outputs }));
  }
  const inputs = g.input({ name: 'x', shape: [4] });
  const wide = nested('b', 800, 800)(nested('a', 4, 800)(inputs));
  const outputs = g.layer('Dense', { name: 'dense', units: 2 })(wide);
  await load(page, file('nested.keras', await g.model({ inputs, outputs }).save()));
  await shows(page, '#measured', 'medians of');
  const times = await textsOf(page, 'td.time');
  assert.deepEqual(
    times.map((time) => /^[\d.]+ [µm]s$/.test(time)),
    [false, true, true, true],
  );

  const names = () => textsOf(page, 'td.name');
  await press(page, /^Parameters$/);
  assert.deepEqual(await names(), ['b', 'a', 'dense', 'x']);
  await press(page, /^Name$/);
  assert.deepEqual(await names(), ['a', 'b', 'dense', 'x']);
  await page.locator('.node', { hasText: 'dense' }).click();
  await shows(page, '#table [aria-current="true"]', 'dense');
  await page.locator('#table').getByRole('button', { name: /^b$/ }).click();
  await shows(page, '.node[aria-current="true"] b', /^b$/);

  await press(page, 'Measure again');
  await shows(page, '#measured', 'medians of');
  const time = await page.locator('#facts dd').last().textContent();
  await press(page, 'Open its');
  await shows(page, '#table tr', `dense${time}`);
});

test('the keyboard alone draws, chooses a layer and opens a nested model', async (t) => {
  const page = await open(t);
  const focused = () => page.evaluate(() => document.activeElement.className);
  async function tabTo(className) {
    for (let presses = 0; presses < 30 && !(await focused()).includes(className); presses++) {
      await page.keyboard.press('Tab');
    }
    assert.match(await focused(), new RegExp(className));
  }
  await tabTo('pad');
  for (const key of ['Space', ...Array(11).fill('ArrowDown')]) await page.keyboard.press(key);
  await answers(page, 'Class 1');

  await tabTo('node');
  await page.keyboard.press('ArrowDown');
  await shows(page, '#layer-name', 'flatten');
  await page.keyboard.press('ArrowUp');
  await page.getByRole('button', { name: 'Open its 7 layers' }).press('Enter');
  await shows(page, '#trail', 'digits › features');
  await shows(page, '.node:focus', 'edges');
  await shows(page, '#activations', '(1, 14, 14, 12)');
  assert.equal(await page.locator('#activations canvas').count(), 12);
});

test("on a phone, the answer is in view while drawing, and so are a tapped layer's activations", async (t) => {
  const page = await open(t, PHONE);
  async function assertInView(selector) {
    const { y, height } = await page.locator(selector).first().boundingBox();
    assert(y >= 0 && y + height <= PHONE.viewport.height, `${selector} is at ${y}`);
  }
  await page.locator('.pad').tap();
  await assertInView('.pad');
  await assertInView('#answer');
  await page.locator('.node', { hasText: 'hidden' }).tap();
  await shows(page, '#activations', '(1, 32)');
  await assertInView('.node[aria-current="true"]');
  await assertInView('#activations .tile');
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});
