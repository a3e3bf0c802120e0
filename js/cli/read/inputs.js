// Matches files to a model's inputs, and reads each in its format.
import { kindOf, SIGNATURE_BYTES } from '../../helpers/files/bytes.js';
import { choiceOf } from '../flags.js';
import { inputError, plural, quote, usageError } from '../terminal.js';
import { inBatches, inBlocks, rowsIn } from './batches.js';
import { csvRows } from './csv.js';
import { jsonRows } from './json.js';
import { expanded, isMediaPath, pictureRows, soundRows } from './media.js';
import { NPY_MAGIC, npyRows } from './npy.js';
import { at, checkedValue, fittedShape } from './rows.js';
import { Source } from './source.js';

/** @typedef {import('../flags.js').Flags} Flags */
/** @typedef {import('./batches.js').Block} Block */
/** @typedef {import('./rows.js').Input} Input */
/** @typedef {(source: Source, inputs: readonly Input[], flags: Flags) => AsyncGenerator<Block>} Reader */

/** One text a line, empty ones too. @type {Reader} */
async function* textRows(source, [input], flags) {
  let line = 0;
  const rowOf = (/** @type {string} */ text) =>
    at(source, `line ${++line}`, () => {
      const data = [checkedValue(text.replace(/\r$/, ''), input)];
      return { count: 1, tensors: [{ data, shape: fittedShape([], input) }] };
    });
  let rest = '';
  for await (const piece of source.text(flags.encoding)) {
    const lines = piece.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* inBlocks(lines, rowOf);
  }
  if (rest) yield rowOf(rest);
}

/** @type {Record<string, Reader>} */
const READERS = {
  npy: npyRows,
  json: jsonRows,
  csv: csvRows,
  lines: textRows,
  picture: pictureRows,
  sound: soundRows,
};
/** The formats that name their columns, and so may hold several inputs and an ID. */
const TABLES = ['json', 'csv'];

/**
 * @param {Source} source
 * @param {readonly Input[]} inputs
 * @param {Flags} flags
 */
async function formatOf(source, inputs, flags) {
  const start = (await source.peek(NPY_MAGIC.length)).toString('latin1');
  if (start === NPY_MAGIC) return 'npy';
  const kind = kindOf(await source.peek(SIGNATURE_BYTES));
  if (kind) return kind === 'WAV' ? 'sound' : 'picture';
  if (isMediaPath(source.name)) throw source.error('this is not a JPEG, PNG or WAV file.');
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
  if (inputs.length > 1 && !TABLES.includes(format)) {
    const names = inputs.map(({ name }) => quote(name)).join(', ');
    throw usageError(`The model takes ${names}: give a file for each, as NAME=FILE.`);
  }
  if (flags.id !== undefined && !TABLES.includes(format)) {
    throw usageError(`--id takes a column of CSV or a key of JSON, and ${source.name} is neither.`);
  }
  yield* READERS[format](source, inputs, flags);
}

/**
 * The paths for all the inputs, or for each, in their order.
 * @param {string[]} operands
 * @param {readonly Input[]} inputs
 * @returns {string[][]}
 */
function pathsFor(operands, inputs) {
  if (!operands.length && process.stdin.isTTY)
    throw usageError('Give an INPUT file, or pipe one in.');
  if (!operands.length) return [['-']];
  const named = inputs.map(({ name }) => operands.find((text) => text.startsWith(`${name}=`)));
  const unnamed = operands.filter((text) => !named.includes(text));
  const areMedia = inputs.length === 1 && unnamed.every(isMediaPath);
  if (unnamed.length === operands.length && (operands.length === 1 || areMedia)) return [unnamed];
  if (operands.length !== inputs.length) {
    const expected = `The model has ${plural(inputs.length, 'input')}`;
    throw usageError(`${expected}, but got ${plural(operands.length, 'file')}.`);
  }
  return inputs.map(({ name }, index) => [
    named[index]?.slice(name.length + 1) ?? `${unnamed.shift()}`,
  ]);
}

/** The rows of some files, one file after another. */
class FileRows {
  #finished = 0;
  /** @type {Source | undefined} */
  #source;
  #paths;

  /**
   * @param {string[]} operands
   * @param {readonly Input[]} inputs
   * @param {Flags} flags
   */
  constructor(operands, inputs, flags) {
    this.name = operands[0] === '-' ? 'standard input' : operands[0];
    this.#paths = operands.flatMap(expanded);
    this.blocks = this.#read(inputs, flags);
  }

  get shareRead() {
    const { bytesRead = 0, size = 1 } = this.#source ?? {};
    return (this.#finished + bytesRead / size) / this.#paths.length;
  }

  /**
   * @param {readonly Input[]} inputs
   * @param {Flags} flags
   */
  async *#read(inputs, flags) {
    for (const [index, path] of this.#paths.entries()) {
      this.#finished = index;
      this.#source = new Source(path);
      yield* rowsOf(this.#source, inputs, flags);
      this.close();
    }
  }

  close() {
    this.#source?.close();
  }
}

/** A row's ID is that of its first part that has one. @param {FileRows[]} readers */
async function* joinedRows(readers) {
  try {
    /** @type {(Block | undefined)[]} What is left of each reader's last block. */
    let ahead = [];
    for (let done = 0; ; ) {
      for (const [index, { blocks }] of readers.entries()) {
        if (!ahead[index]?.count) ahead[index] = (await blocks.next()).value ?? undefined;
      }
      if (ahead.every((block) => !block)) return;
      const short = readers[ahead.indexOf(undefined)];
      if (short)
        throw inputError(`${short.name} ends after ${plural(done, 'row')}, before the others.`);
      const blocks = /** @type {Block[]} */ (ahead);
      const count = Math.min(...blocks.map((block) => block.count));
      const parts = blocks.map((block) => rowsIn(block, 0, count));
      ahead = blocks.map((block) => rowsIn(block, count, block.count - count));
      done += count;
      const tensors = parts.flatMap((part) => part.tensors);
      yield { count, tensors, ids: parts.find(({ ids }) => ids)?.ids };
    }
  } finally {
    for (const reader of readers) reader.close();
  }
}

/**
 * @param {string[]} operands
 * @param {readonly Input[]} inputs
 * @param {number} batchSize
 * @param {Flags} flags
 */
export function openInputs(operands, inputs, batchSize, flags) {
  const readers = pathsFor(operands, inputs).map(
    (paths, index, all) =>
      new FileRows(paths, all.length > 1 ? [inputs[index]] : inputs, {
        ...flags,
        id: index ? undefined : flags.id,
      }),
  );
  return {
    batchLists: inBatches(joinedRows(readers), inputs, batchSize),
    shareRead: () => readers[0].shareRead,
  };
}
