export { checkModel } from './graph/check.js';
