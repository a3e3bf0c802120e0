// The helpers in real browsers. The page has one origin, and the package another, as on a CDN.
import assert from 'node:assert/strict';
import { json } from 'node:stream/consumers';
import { after, before, test } from 'node:test';
import { withFirefox } from '../package/firefox.js';
import { launchChromium, serve } from '../support/browser.js';
import { modelConfig } from '../support/configs.js';
import { assertKerasScores, pixelsOf, ROOT } from '../support/digits.js';
import { pictures } from '../support/media.js';

let browser, page, site, cdn;

const html = (body) => (_, response) =>
  response.setHeader('Content-Type', 'text/html').end(`<!doctype html>${body}`);

before(async () => {
  const routes = { '/web/blank': html('') };
  site = await serve(ROOT, { routes });
  cdn = await serve(ROOT, { headers: { 'Access-Control-Allow-Origin': '*' } });
  browser = await launchChromium();
  page = await browser.newPage();
  await page.goto(`${site.url}/web/blank`);
});

after(async () => {
  await browser?.close();
  site.close();
  cdn.close();
});

async function predictInWorker({ origin, pixels }) {
  const { loadModel } = await import(`${origin}/js/dist/worker.js`);
  const { KerasmError } = await import(`${origin}/js/dist/index.js`);
  const model = await loadModel('models/digits.keras');
  const { data } = await model.predict(Float32Array.from(pixels));
  const error = await model.predict(new Float32Array(3)).catch((thrown) => thrown);
  await model.dispose();
  return { scores: [...data], code: error instanceof KerasmError && error.code };
}

for (const where of ['the same origin', 'another origin']) {
  test(`a worker starts from ${where}, and resolves URLs against the page`, async () => {
    const origin = (where === 'another origin' ? cdn : site).url;
    const { scores, code } = await page.evaluate(predictInWorker, { origin, pixels: pixelsOf(0) });
    assertKerasScores(scores, { rows: 1 });
    assert.equal(code, 'bad-input');
  });
}

test('a worker starts from another origin in Firefox too', async (t) => {
  const script = `(${predictInWorker})(${JSON.stringify({ origin: cdn.url, pixels: pixelsOf(0) })})
    .catch(String).then((result) => fetch('/report', { method: 'POST', body: JSON.stringify(result) }))`;
  const routes = { '/web/run': html(`<script>${script}</script>`) };
  const posted = new Promise((resolve) => {
    routes['/report'] = (request, response) => resolve(json(request).finally(() => response.end()));
  });
  const { url, close } = await serve(ROOT, { routes });
  t.after(close);
  const result = await withFirefox(`${url}/web/run`, posted);
  assertKerasScores(result.scores ?? result, { rows: 1 });
});

async function readEverySource(bytes) {
  const { imageToTensor } = await import('/js/dist/image.js');
  const imageData = new ImageData(Uint8ClampedArray.from(bytes), 2, 1);
  const canvas = Object.assign(document.createElement('canvas'), { width: 2, height: 1 });
  canvas.getContext('2d').putImageData(imageData, 0, 0);
  const blob = await new Promise((resolve) => canvas.toBlob(resolve));
  const image = Object.assign(new Image(50, 50), { src: URL.createObjectURL(blob) });
  const frame = new VideoFrame(canvas, { timestamp: 0 });
  const sources = {
    image,
    imageData,
    canvas,
    blob,
    frame,
    bitmap: await createImageBitmap(canvas),
  };
  sources.emptyVideo = document.createElement('video');
  const results = {};
  for (const [name, source] of Object.entries(sources)) {
    results[name] = await imageToTensor(source, { width: 1, height: 1 }).then(
      ({ data }) => String(data),
      ({ code }) => code,
    );
  }
  frame.close();
  return results;
}

test('every kind of image gives the same tensor', async () => {
  const { emptyVideo, ...results } = await page.evaluate(
    readEverySource,
    [10, 20, 30, 255, 21, 40, 230, 255],
  );
  assert.deepEqual(Object.values(results), Array(6).fill('15.5,30,130'));
  assert.equal(emptyVideo, 'bad-input');
});

async function readFile({ bytes, options }) {
  const { imageToTensor } = await import('/js/dist/image.js');
  const blob = new Blob([Uint8Array.from(bytes)]);
  const sources = [await blob.arrayBuffer(), URL.createObjectURL(blob), blob];
  const tensors = await Promise.all(sources.map((source) => imageToTensor(source, options)));
  return tensors.map(({ data }) => [...data]);
}

test("a file has Pillow's pixels in a page too, and its decoder is fetched only then", async () => {
  const decoders = () => site.requests.flatMap((path) => path.match(/jpeg|png/) ?? []);
  assert.deepEqual(decoders(), []);
  for (const name of ['JPEG CMYK', 'JPEG orientation 6', 'PNG RGBA']) {
    const [{ options, expected }] = pictures[name].cases;
    const given = { bytes: [...pictures[name].file], options: { ...options, upright: false } };
    assert.deepEqual(await page.evaluate(readFile, given), Array(3).fill([...expected.data]));
  }
  assert.deepEqual(decoders(), ['jpeg', 'png']);
});

/** Sends a 1080p picture of four coloured quarters to a model that gives its input back. */
async function sendFrames({ config, lacksVideoFrame }) {
  const { loadModel } = await import('/js/dist/worker.js');
  const model = await loadModel(config);
  const canvas = Object.assign(document.createElement('canvas'), { width: 1920, height: 1080 });
  const context = canvas.getContext('2d');
  const paint = () =>
    ['#f00', '#0f0', '#00f', '#fff'].forEach((colour, at) => {
      context.fillStyle = colour;
      context.fillRect((at % 2) * 960, (at >> 1) * 540, 960, 540);
    });
  const video = Object.assign(document.createElement('video'), { muted: true });
  video.srcObject = canvas.captureStream();
  paint();
  await video.play();
  const [bitmap, frame] = [
    await createImageBitmap(canvas),
    new VideoFrame(canvas, { timestamp: 0 }),
  ];

  // The page may not touch the pixels.
  window.OffscreenCanvas = undefined;
  CanvasRenderingContext2D.prototype.getImageData = undefined;
  if (lacksVideoFrame) window.VideoFrame = undefined;
  const results = {};
  const emptyVideo = document.createElement('video');
  for (const [name, source] of Object.entries({ bitmap, frame, canvas, video, emptyVideo })) {
    results[name] = await model.predictImage(source, { mode: 'unit' }).then(
      ({ data }) => Array.from(data, Math.round).join(''),
      ({ code }) => code,
    );
  }
  await model.dispose();
  return { ...results, widths: [bitmap.width, frame.codedWidth] };
}

for (const lacksVideoFrame of [false, true]) {
  test(`a worker prepares a camera's frames${lacksVideoFrame ? ', with no VideoFrame' : ''}`, async (t) => {
    const page = await browser.newPage();
    t.after(() => page.close());
    await page.goto(`${site.url}/web/blank`);
    const config = modelConfig({ shape: [2, 2, 3] });
    const { emptyVideo, widths, ...results } = await page.evaluate(sendFrames, {
      config,
      lacksVideoFrame,
    });
    assert.deepEqual(Object.values(results), Array(4).fill('100010001111'));
    assert.equal(emptyVideo, 'bad-input');
    assert.deepEqual(widths, [0, 0], 'both were closed');
  });
}
