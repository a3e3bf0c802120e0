// What a `WorkerModel` calls: the holder of one loaded model and the sub-models cut from it.
import { KerasmError } from '../../engine/errors.js';
import { optionsForInput } from '../image-input.js';
import { Moved } from './channel.js';
import { isFrame } from './images.js';

/** @typedef {import('../../index.js').LoadOptions['wasm']} Locator */

/**
 * @param {import('../../index.js').Layer} layer
 * @returns {import('./model.js').LayerFacts}
 */
function factsOf(layer) {
  const { inputs, outputs, layers } = layer;
  return { ...layer, inputs, outputs, layers: layers?.map(factsOf) };
}

/** @param {string} url */
export async function importCustomObjects(url) {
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

/**
 * A call that waits, as for a decoder, is not overtaken by the next.
 * @param {import('./channel.js').Services} services
 */
function inTurn(services) {
  let turn = Promise.resolve();
  for (const [name, serve] of Object.entries(services)) {
    services[name] = (...args) => {
      const result = turn.then(() => serve(...args));
      turn = Promise.allSettled([result]).then(() => {});
      return result;
    };
  }
  return services;
}

/**
 * @param {(...args: any[]) => Promise<{model: unknown, wasm: Locator}>} load
 * @param {(model: any, id: number) => object | undefined} [standIn] Gives an object whose methods
 *   take the place of the model's. It may also have `predictFrame`.
 */
export function modelServices(load, standIn) {
  /** @type {Map<number, {model: any, own: any}>} */
  const held = new Map();
  let nextId = 0;
  /** @type {Locator} */
  let wasm;

  /** Keeps a model, and returns what the caller knows of it without asking. @param {any} model */
  function hold(model) {
    const { inputs, outputs, name, threads, isGraph } = model;
    const layers = isGraph ? [] : model.layers.map(factsOf);
    held.set(nextId, { model, own: standIn?.(model, nextId) });
    return { id: nextId++, inputs, outputs, layers, name, threads, isGraph };
  }

  /** @type {(id: number, method: string, ...args: unknown[]) => any} */
  function invoke(id, method, ...args) {
    const { model, own } = held.get(id) ?? {};
    return (own?.[method] ? own : model)[method](...args);
  }

  return inTurn({
    async load(...args) {
      const loaded = await load(...args);
      wasm = loaded.wasm;
      return hold(loaded.model);
    },
    subModel: (id, cut) => hold(invoke(id, 'subModel', cut)),
    invoke: async (id, method, args) => new Moved(await invoke(id, method, ...args)),
    async predictImage(id, image, options) {
      const { model, own } = held.get(id) ?? {};
      try {
        const settings = { ...optionsForInput(model.inputs[0]), ...options, wasm };
        if (own && isFrame(image)) return new Moved(await own.predictFrame(image, settings));
        const { imageToTensor } = await import('../../image.js');
        return new Moved(await invoke(id, 'predict', await imageToTensor(image, settings)));
      } finally {
        if (isFrame(image)) image.close();
      }
    },
    dispose(id) {
      invoke(id, 'dispose');
      held.delete(id);
    },
    disposeAll() {
      for (const id of held.keys()) invoke(id, 'dispose');
      held.clear();
    },
  });
}
