// Runs in the worker: loads one model, and serves it and the sub-models cut from it.
import { loadModel } from '../../index.js';
import { Channel } from './channel.js';
import { importCustomObjects, modelServices } from './services.js';
import { unpackSource } from './sources.js';

const services = modelServices(
  async (source, options, { weights, python, customObjects, reportsProgress, locatesWasm }) => {
    if (weights) options.weights = unpackSource(weights);
    if (python) options.python = unpackSource(python);
    if (customObjects) options.customObjects = await importCustomObjects(customObjects);
    if (reportsProgress) {
      options.onProgress = (/** @type {unknown} */ progress) =>
        channel.call('progress', progress).catch(console.error);
    }
    if (locatesWasm) {
      options.wasm = async (/** @type {string} */ name) =>
        unpackSource(await channel.call('wasm', name));
    }
    return { model: await loadModel(unpackSource(source), options), wasm: options.wasm };
  },
);

const scope = /** @type {any} */ (globalThis);
const port = scope.postMessage
  ? scope
  : scope.process.getBuiltinModule('node:worker_threads').parentPort;
/** @type {Channel} */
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
