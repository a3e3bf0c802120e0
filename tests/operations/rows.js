// Reads the function tables from their C source.
import { readdirSync, readFileSync } from 'node:fs';

const folder = new URL('../../src/layers/operations/', import.meta.url);
const STRINGS = String.raw`(?:(?:"[^"]*"|[A-Z_]+)\s*)+`;

function rowsOf(source) {
  const macros = new Map();
  const spelled = (text) =>
    text.replace(/"([^"]*)"\s*|([A-Z_]+)\s*/g, (_, literal, macro) => literal ?? macros.get(macro));
  for (const [, name, text] of source.matchAll(/^#define (\w+) +(".*")$/gm)) {
    macros.set(name, spelled(text));
  }
  const table = source.split(/_functions\[\] =/)[1] ?? '';
  const rows = table.matchAll(new RegExp(String.raw`\{(${STRINGS}),\s*(${STRINGS}),`, 'g'));
  return [...rows].map(([, names, parameters]) =>
    [names, parameters].map((text) => spelled(text).split(' ')),
  );
}

/** The `[names, parameters]` of every row. */
export const rows = readdirSync(folder).flatMap((file) =>
  rowsOf(readFileSync(new URL(file, folder), 'utf8')),
);
