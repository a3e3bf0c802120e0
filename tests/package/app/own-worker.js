import { loadModel } from '/node_modules/kerasm/js/dist/index.js';
import { classify } from './classify.js';

postMessage(await classify(await loadModel('/public/digits.keras')));
