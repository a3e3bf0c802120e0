// What a 1080p frame costs a page's main thread, from Chromium's made-up camera to a result.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { chromium } from 'playwright-core';
import sirv from 'sirv';
import { median, short } from './figures.js';

const [ROUNDS, FRAMES] = [5, 20];

/** Runs in the page. Gives each way to a result, and the model does next to nothing. */
async function prepare() {
  const [{ createBuilder }, { imageToTensor }, { loadModel }] = await Promise.all(
    ['graph', 'image', 'worker'].map((name) => import(`/${name}.js`)),
  );
  const builder = await createBuilder();
  const inputs = builder.input({ shape: [224, 224, 3] });
  const outputs = builder.layer('GlobalAveragePooling2D', {})(inputs);
  const model = await loadModel(builder.model({ inputs, outputs }).toJSON());

  const video = document.createElement('video');
  const size = { width: { exact: 1920 }, height: { exact: 1080 } };
  video.srcObject = await navigator.mediaDevices.getUserMedia({ video: size });
  await video.play();
  /** @type {ImageBitmap[]} */
  const bitmaps = [];
  return {
    /** @param {number} count */
    async makeBitmaps(count) {
      while (bitmaps.length < count) bitmaps.push(await createImageBitmap(video));
    },
    ways: {
      'predictImage(video)': () => model.predictImage(video),
      'predictImage(new VideoFrame(video))': () => model.predictImage(new VideoFrame(video)),
      'predictImage(bitmap), of a bitmap at hand': () => model.predictImage(bitmaps.pop()),
      'predictImage(await createImageBitmap(video))': async () =>
        model.predictImage(await createImageBitmap(video)),
      'predict(await imageToTensor(video))': async () =>
        model.predict(await imageToTensor(video, { width: 224, height: 224 })),
    },
  };
}

const files = sirv(fileURLToPath(new URL('../js/dist', import.meta.url)), {
  onNoMatch: (_, response) => response.end('<!doctype html>'),
});
const server = createServer(files).listen(0, '127.0.0.1');
await once(server, 'listening');
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    '--disable-background-networking',
    '--disable-component-update',
    '--use-fake-device-for-media-stream',
    '--use-fake-ui-for-media-stream',
  ],
});
try {
  const page = await browser.newPage();
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());
  await page.goto(`http://127.0.0.1:${port}/`);
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  /** In milliseconds of the processor, and for every task: messages and collection too. */
  const busyTime = async () => {
    const { metrics } = await session.send('Performance.getMetrics');
    return 1000 * Number(metrics.find(({ name }) => name === 'TaskDuration')?.value);
  };

  /** @type {import('playwright-core').JSHandle<any>} */
  const subject = await page.evaluateHandle(prepare);
  for (const way of await subject.evaluate(({ ways }) => Object.keys(ways))) {
    const times = [];
    for (let round = 0; round < ROUNDS; round++) {
      await subject.evaluate(({ makeBitmaps }, count) => makeBitmaps(count), FRAMES);
      const before = await busyTime();
      await subject.evaluate(
        async ({ ways }, { way, count }) => {
          for (let frame = 0; frame < count; frame++) await ways[way]();
        },
        { way, count: FRAMES },
      );
      times.push(((await busyTime()) - before) / FRAMES);
    }
    console.log(`${way}: ${short(median(times))} ms a frame on the main thread`);
  }
} finally {
  await browser.close();
  server.close();
}
