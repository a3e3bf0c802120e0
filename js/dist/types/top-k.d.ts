export { topK } from './helpers/top-k.js';
