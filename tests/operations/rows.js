import { contentsOf } from '../support/modules.js';

/** The `[names, parameters]` of every row of the function tables. */
export const rows = (await contentsOf('full')).functions.map(({ names, parameters }) =>
  [names, parameters].map((text) => text.split(' ')),
);
