// The worker that holds one model. Each message calls a function of model.js.
import { messageOf } from '../format.js';
import * as model from './model.js';

/** @type {Record<string, (...args: any[]) => unknown>} */
const methods = {
  ...model,
  load: (source, options) => model.load(source, options, (progress) => postMessage({ progress })),
};

addEventListener('message', async ({ data: { id, method, args } }) => {
  try {
    postMessage({ id, result: await methods[method](...args) });
  } catch (error) {
    postMessage({ id, error: messageOf(error), code: Object(error).code });
  }
});
