import { loadModel } from 'kerasm';
import core from 'kerasm/wasm/kerasm-core.wasm';
import python from 'kerasm/wasm/kerasm-python.wasm';
import { classify } from './classify.js';
import { doubleInPython } from './double.js';

const wasm = (name) => ({ 'kerasm-core.wasm': core, 'kerasm-python.wasm': python })[name];

export default {
  async fetch(request) {
    if (request.method === 'GET') return Response.json(await doubleInPython(loadModel, { wasm }));
    return Response.json(await classify(await loadModel(await request.arrayBuffer(), { wasm })));
  },
};
