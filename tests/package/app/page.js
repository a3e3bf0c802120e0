import { useEverything } from './everything.js';

globalThis.report = useEverything('/digits.keras');
