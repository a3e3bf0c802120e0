import { useEverything } from './everything.js';

console.log(JSON.stringify(await useEverything('public/digits.keras')));
