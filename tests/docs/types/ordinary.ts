// What people write, with no cast.
import { type CustomLayer, loadModel, type Result, type Tensor } from 'kerasm';
import { audioToTensor } from 'kerasm/audio';
import { createBuilder } from 'kerasm/graph';
import { imageToTensor } from 'kerasm/image';
import { classMap, overlay } from 'kerasm/segmentation';
import { topK } from 'kerasm/top-k';
import { loadModel as loadInWorker } from 'kerasm/worker';

const model = await loadModel('model.keras', { cache: true });
const x = new Float32Array(4);
const { data, dtype } = model.predict(x);

export const numbers: number[] = [
  model.predict(x).data[0] ?? 0,
  data.at(-1) ?? 0,
  data.indexOf(Math.max(...data)),
  data.reduce((sum, value) => sum + value, 0),
  data.findIndex((value) => value > 0.5),
  ...data.reduce<number[]>((list, value) => list.concat(value), []),
  ...Array.from(data),
  ...Array.from(data.entries(), ([at, value]) => at * value),
];
export const arrays: Float32Array[] = [
  data,
  data.subarray(1),
  data.map((value) => value / 2),
  data.slice().sort((a, b) => b - a),
];
// @ts-expect-error: a number, until dtype says otherwise
export const word: string | undefined = data[0];
// @ts-expect-error: no such method
data.argMax();

export const words: string[] = dtype === 'string' ? data : [];
export const shouted = dtype === 'string' && data.map((text) => text.toUpperCase());
export const ids: BigInt64Array | false = dtype === 'int64' && data;
export const classes: Int32Array | false = dtype === 'int32' && data;

const highest = (result?: Result) => result && Math.max(...result.data);
const [first] = model.predict([x, x]);
const { boxes } = model.predict({ image: x });
export const several = [highest(first), highest(boxes), model.predict(x).map(highest)];
export const general: Tensor = model.predict(model.predict(x));
model.setWeights(model.getWeights().map(({ data }) => data.map((value) => value / 2)));

const remote = await loadInWorker('model.keras', { cache: true });
highest(await remote.predict(await audioToTensor('yes.wav')));
topK(await remote.predictImage(document.createElement('video')));
const pixels = overlay(classMap(model.predict(await imageToTensor('photo.jpg'))));
export const picture = new ImageData(pixels.data, pixels.width, pixels.height);

const gain: CustomLayer = {
  weights: (shape) => [{ name: 'factors', shape: [shape.at(-1)] }],
  call: ({ data }, { weights }) => data.map((value) => value * (weights.factors?.data[0] ?? 1)),
};
await loadModel('model.keras', {
  customObjects: {
    gain,
    cube: ({ data }) => data.map((value) => value ** 3),
    longest: (list) => [Math.max(...list.map(({ data }) => data.length))],
    drop: { call: ({ data }, { training }) => data.map((value) => (training ? 0 : value)) },
  },
});
// @ts-expect-error: a layer gives arrays
export const wrong: CustomLayer = { call: () => 3 };
(await createBuilder()).layer(({ data }) => data.map((value) => -value));
