import { loadModel } from 'kerasm';
import core from 'kerasm/wasm/kerasm-core.wasm';
import { classify } from './classify.js';

const wasm = (name) => ({ 'kerasm-core.wasm': core })[name];

export default {
  async fetch(request) {
    return Response.json(await classify(await loadModel(await request.arrayBuffer(), { wasm })));
  },
};
