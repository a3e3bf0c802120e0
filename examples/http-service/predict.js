// Runs in each thread of the pool, with its own copy of the model.

import { KerasmError, loadModel } from 'kerasm';
import { workerData } from 'piscina';

const loading = loadModel(workerData.modelPath, { maxMemory: 1 << 30 });

/** @type {(key: string, value: any) => unknown} */
const plainArrays = (_key, value) =>
  ArrayBuffer.isView(value) ? Array.from(/** @type {any} */ (value), Number) : value;

export async function ready() {
  await loading;
}

/** The JSON is read and written here, to keep the server's thread free. @param {string} json */
export default async function predict(json) {
  const model = await loading;
  try {
    return { status: 200, json: JSON.stringify(model.predict(JSON.parse(json)), plainArrays) };
  } catch (error) {
    if (!(error instanceof KerasmError || error instanceof SyntaxError)) throw error;
    return { status: 400, json: JSON.stringify({ error: error.message }) };
  }
}
