import { KerasmError, loadModel, type Model, type Tensor } from 'kerasm';
import * as graph from 'kerasm/graph';
import { imageToTensor } from 'kerasm/image';
import { topK } from 'kerasm/top-k';
import { loadModel as loadInWorker } from 'kerasm/worker';

export async function use(canvas: HTMLCanvasElement): Promise<unknown[]> {
  const model: Model = await loadModel('digits.keras', {
    threads: 'auto',
    signal: AbortSignal.timeout(1000),
    onProgress: ({ loaded }) => console.log(loaded.toFixed()),
  });
  const { data, shape } = model.predict(new Float32Array(784));
  const image = await imageToTensor(canvas, { width: 28, height: 28, mode: 'unit' });
  const scores: Tensor = model.predict(image);
  const best: number | undefined = topK(scores, 1)[0]?.[0]?.index;
  const sizes: (number | null)[] | undefined = model.inputs[0]?.shape;
  const table: string = model.summary();
  const later: Promise<string> = (await loadInWorker('digits.keras')).summary();
  await loadModel('model.weights.h5', { python: ['train.py', new Blob()], architecture: 'model' });
  await loadInWorker('model.keras', { python: new URL('https://example.com/train.ipynb') });

  // @ts-expect-error: a count or 'auto'
  await loadModel('digits.keras', { threads: 'many' });
  // @ts-expect-error: no such mode
  await imageToTensor(canvas, { width: 28, height: 28, mode: 'mxnet' });
  // @ts-expect-error: no such method
  model.fit();
  return [data.length, shape.length, best, sizes, table, later, graph];
}

export const codeOf = (error: unknown): string => (error instanceof KerasmError ? error.code : '');
