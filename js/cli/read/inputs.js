// Matches files to a model's inputs, and reads each in its format.
import { choiceOf } from '../flags.js';
import { inputError, plural, quote, usageError } from '../terminal.js';
import { csvRows } from './csv.js';
import { jsonRows } from './json.js';
import { NPY_MAGIC, npyRows } from './npy.js';
import { at, checkedValue, fittedShape, inBatches } from './rows.js';
import { Source } from './source.js';

/** @typedef {import('../flags.js').Flags} Flags */
/** @typedef {import('./rows.js').Input} Input */
/** @typedef {(source: Source, inputs: readonly Input[], flags: Flags) => AsyncGenerator<import('./rows.js').Row>} Reader */

/** One text a line, empty ones too. @type {Reader} */
async function* textRows(source, [input], flags) {
  let line = 0;
  const rowOf = (/** @type {string} */ text) =>
    at(source, `line ${++line}`, () => [
      { data: [checkedValue(text.replace(/\r$/, ''), input)], shape: fittedShape([], input) },
    ]);
  let rest = '';
  for await (const piece of source.text(flags.encoding)) {
    const lines = piece.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const text of lines) yield rowOf(text);
  }
  if (rest) yield rowOf(rest);
}

/** @type {Record<string, Reader>} */
const READERS = { npy: npyRows, json: jsonRows, csv: csvRows, lines: textRows };

/**
 * @param {Source} source
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 */
async function formatOf(source, inputs, flags) {
  const start = (await source.peek(NPY_MAGIC.length)).toString('latin1');
  if (start === NPY_MAGIC) return 'npy';
  if (start.startsWith('PK\x03\x04') || start.startsWith('\x1f\x8b')) {
    throw source.error('this is an archive, such as .npz, .xlsx or .gz: give .npy, JSON or CSV.');
  }
  const takesText = inputs.length === 1 && inputs[0].dtype === 'string';
  if (takesText && /\.txt$/i.test(source.name)) return 'lines';
  if (/\.[ct]sv$/i.test(source.name)) return 'csv';
  const isJson = /\.(nd)?jsonl?$/i.test(source.name);
  return isJson || /^\s*[[{]/.test(await source.peekText(64, flags.encoding)) ? 'json' : 'csv';
}

/** @type {Reader} */
async function* rowsOf(source, inputs, flags) {
  const format =
    choiceOf(flags, 'from', Object.keys(READERS)) ?? (await formatOf(source, inputs, flags));
  if (inputs.length > 1 && ['npy', 'lines'].includes(format)) {
    const names = inputs.map(({ name }) => quote(name)).join(', ');
    throw usageError(`The model takes ${names}: give a file for each, as NAME=FILE.`);
  }
  yield* READERS[format](source, inputs, flags);
}

/**
 * One path for all the inputs, or one for each, in their order.
 * @param {string[]} operands
 * @param {readonly Input[]} inputs
 */
function pathsFor(operands, inputs) {
  if (!operands.length && process.stdin.isTTY)
    throw usageError('Give an INPUT file, or pipe one in.');
  if (!operands.length) return ['-'];
  const named = inputs.map(({ name }) => operands.find((text) => text.startsWith(`${name}=`)));
  const unnamed = operands.filter((text) => !named.includes(text));
  if (operands.length === 1 && unnamed.length === 1) return unnamed;
  if (operands.length !== inputs.length) {
    const expected = `The model has ${plural(inputs.length, 'input')}`;
    throw usageError(`${expected}, but got ${plural(operands.length, 'file')}.`);
  }
  return inputs.map(
    ({ name }, index) => named[index]?.slice(name.length + 1) ?? `${unnamed.shift()}`,
  );
}

/**
 * @param {Source[]} sources
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 */
async function* joinedRows(sources, inputs, flags) {
  const readers = sources.map((source, index) =>
    rowsOf(source, sources.length > 1 ? [inputs[index]] : inputs, flags),
  );
  try {
    for (let count = 0; ; count++) {
      const parts = [];
      for (const reader of readers) parts.push((await reader.next()).value);
      if (parts.every((part) => !part)) return;
      const short = sources[parts.indexOf(undefined)];
      if (short)
        throw inputError(`${short.name} ends after ${plural(count, 'row')}, before the others.`);
      yield parts.flat();
    }
  } finally {
    for (const source of sources) source.close();
  }
}

/**
 * @param {string[]} operands
 * @param {readonly Input[]} inputs
 * @param {number} batchSize
 * @param {Flags} flags
 */
export function openInputs(operands, inputs, batchSize, flags) {
  const sources = pathsFor(operands, inputs).map((path) => new Source(path));
  return {
    batches: inBatches(joinedRows(sources, inputs, flags), inputs, batchSize),
    shareRead: () => sources[0].bytesRead / sources[0].size,
  };
}
