// Runs in the worker: holds one loaded model and the sub-models cut from it.
import { KerasmError } from '../../engine/errors.js';
import { loadModel } from '../../index.js';
import { optionsForInput } from '../image-input.js';
import { Channel, Moved } from './channel.js';
import { isFrame } from './images.js';
import { unpackSource } from './sources.js';

/** @type {Map<number, any>} */
const models = new Map();
let nextId = 0;
/** @type {import('../../index.js').LoadOptions['wasm']} */
let wasm;

/**
 * @param {import('../../index.js').Layer} layer
 * @returns {import('./model.js').LayerFacts}
 */
function factsOf(layer) {
  const { inputs, outputs, layers } = layer;
  return { ...layer, inputs, outputs, layers: layers?.map(factsOf) };
}

/** Keeps a model, and returns what the page knows of it without asking. @param {any} model */
function hold(model) {
  const { inputs, outputs, name, threads, isGraph } = model;
  const layers = isGraph ? [] : model.layers.map(factsOf);
  models.set(nextId, model);
  return { id: nextId++, inputs, outputs, layers, name, threads, isGraph };
}

/** @param {string} url */
async function importCustomObjects(url) {
  try {
    const objects = (await import(/* webpackIgnore: true */ /* @vite-ignore */ url)).default;
    if (objects && typeof objects === 'object') return objects;
  } catch (cause) {
    throw new KerasmError('bad-argument', `Cannot import customObjects from ${url}: ${cause}`);
  }
  throw new KerasmError(
    'bad-argument',
    `The customObjects module ${url} needs an object as its default export, as in "export default { MyLayer }".`,
  );
}

/** @type {import('./channel.js').Services} */
const services = {
  async load(source, options, { weights, python, customObjects, reportsProgress, locatesWasm }) {
    if (weights) options.weights = unpackSource(weights);
    if (python) options.python = unpackSource(python);
    if (customObjects) options.customObjects = await importCustomObjects(customObjects);
    if (reportsProgress) {
      options.onProgress = (/** @type {unknown} */ progress) =>
        channel.call('progress', progress).catch(console.error);
    }
    if (locatesWasm) {
      wasm = async (name) => unpackSource(await channel.call('wasm', name));
      options.wasm = wasm;
    }
    return hold(await loadModel(unpackSource(source), options));
  },
  subModel: (id, cut) => hold(models.get(id).subModel(cut)),
  invoke: async (id, method, args) => new Moved(await models.get(id)[method](...args)),
  async predictImage(id, image, options) {
    const model = models.get(id);
    try {
      const { imageToTensor } = await import('../../image.js');
      const settings = { ...optionsForInput(model.inputs[0]), ...options, wasm };
      return new Moved(model.predict(await imageToTensor(image, settings)));
    } finally {
      if (isFrame(image)) image.close();
    }
  },
  dispose(id) {
    models.get(id).dispose();
    models.delete(id);
  },
};

/** A call that waits, as for a decoder, is not overtaken by the next. */
let turn = Promise.resolve();
for (const [name, serve] of Object.entries(services)) {
  services[name] = (...args) => {
    const result = turn.then(() => serve(...args));
    turn = Promise.allSettled([result]).then(() => {});
    return result;
  };
}

const scope = /** @type {any} */ (globalThis);
const port = scope.postMessage
  ? scope
  : scope.process.getBuiltinModule('node:worker_threads').parentPort;
const channel = new Channel(port, services);

// The caller prints kerasm's warnings: what a Node worker prints may be lost when it is ended.
const { warn } = console;
console.warn = (...parts) => {
  if (typeof parts[0] === 'string' && parts[0].startsWith('kerasm: '))
    channel.call('warn', parts[0]).catch(warn);
  else warn(...parts);
};

port.addEventListener('message', (/** @type {MessageEvent} */ { data }) => channel.receive(data));
port.postMessage('ready');
