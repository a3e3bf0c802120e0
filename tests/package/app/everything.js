// Uses each entry point, and so each kind of file that a bundler could lose.
import { KerasmError, loadModel } from 'kerasm';
import { imageToTensor } from 'kerasm/image';
import { topK } from 'kerasm/top-k';
import { loadModel as loadInWorker } from 'kerasm/worker';
import { classify } from './classify.js';
import { doubleInPython } from './double.js';
import samples from './samples.js';

/** The held-out 7, as RGBA at twice the model's size. */
function largeSeven() {
  const data = new Uint8ClampedArray(56 * 56 * 4).fill(255);
  for (let at = 0; at < 56 * 56; at++) {
    const level = samples[7].pixels[Math.floor(at / 112) * 28 + ((at % 56) >> 1)];
    data.fill(level, at * 4, at * 4 + 3);
  }
  return { data, width: 56, height: 56 };
}

export async function useEverything(source) {
  const model = await loadModel(source);
  const image = await imageToTensor(largeSeven(), {
    width: 28,
    height: 28,
    channels: 1,
    mode: 'unit',
  });
  const threaded = await loadModel(source, { threads: 2 });
  return {
    imageDigit: topK(model.predict(image), 1)[0][0].index,
    direct: await classify(model),
    threads: threaded.threads,
    threaded: await classify(threaded, 200),
    inWorker: await classify(await loadInWorker(source)),
    traced: [
      await doubleInPython(loadModel),
      await doubleInPython(loadModel, { threads: 2 }),
      await doubleInPython(loadInWorker),
    ],
    sharesErrorClass:
      (await loadInWorker(new Uint8Array(9)).catch((e) => e)) instanceof KerasmError,
  };
}
