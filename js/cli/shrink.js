import { statSync } from 'node:fs';
import { asInputs, batchSizeOf, choiceOf, openModel } from './flags.js';
import { namedResults } from './predict.js';
import { openInputs } from './read/inputs.js';
import { Movement } from './shrink/movement.js';
import { sampleInputs } from './shrink/samples.js';
import { inputError, Progress, plural, print, quote, rounded, usageError } from './terminal.js';
import { fileSink } from './write/output.js';

/** @typedef {import('./flags.js').Flags} Flags */
/** @typedef {import('./flags.js').Model} Model */
/** @typedef {{rows: number, outputs: ReturnType<Movement['figures']>[], problem?: string}} Comparison */

/** @param {string} path */
function identityOf(path) {
  try {
    const { dev, ino } = statSync(path, { bigint: true });
    return `${dev}:${ino}`;
  } catch {
    return path; // a URL, or no file yet
  }
}

/**
 * @param {string} source
 * @param {Flags} flags
 */
function checkOutput(source, { output, weights }) {
  if (!output || output === '-') throw usageError('Give the file to write, as -o small.keras.');
  if ([source, weights].some((path) => path && identityOf(path) === identityOf(output))) {
    throw usageError(`${quote(output)} is the original, which could not be made again from it.`);
  }
}

/**
 * A model, and the bytes of the files that it came from.
 * @param {string | Uint8Array} source
 * @param {Flags} flags
 */
async function openCounted(source, flags) {
  let bytesRead = 0;
  const model = await openModel(source, flags, { onProgress: ({ total }) => (bytesRead = total) });
  return { model, bytesRead };
}

/** @param {AsyncIterable<{tensors: any[]}[]>} lists */
async function* oneByOne(lists) {
  for await (const list of lists) yield* list;
}

/**
 * @param {Model[]} models The original and its copy.
 * @param {AsyncIterable<{tensors: any[]}> | {tensors: any[]}[]} batches
 * @param {() => number} shareRead
 * @returns {Promise<Comparison>}
 */
async function compare(models, batches, shareRead) {
  /** @type {Movement[]} */
  const movements = [];
  const progress = new Progress();
  let rows = 0;
  try {
    for await (const { tensors } of batches) {
      const [before, after] = models.map((model) =>
        namedResults(model.predict(asInputs(model, tensors)), model.outputs),
      );
      before.forEach((result, at) => {
        movements[at] ??= new Movement(result.name);
        movements[at].add(result, after[at]);
      });
      rows += tensors[0].shape[0] ?? 1;
      progress.show(`Comparing: ${plural(rows, 'row')}`, shareRead());
    }
  } finally {
    progress.clear();
  }
  if (!rows) throw inputError('The input holds no rows.');
  return { rows, outputs: movements.map((movement) => movement.figures()) };
}

/**
 * @param {Model[]} models
 * @param {Flags} flags
 * @returns {Promise<Comparison>}
 */
async function measure(models, flags) {
  const [model] = models;
  if (flags.input) {
    const inputs = openInputs(flags.input, model.inputs, batchSizeOf(model, flags, 8), flags);
    return compare(models, oneByOne(inputs.batchLists), inputs.shareRead);
  }
  try {
    return await compare(models, [{ tensors: sampleInputs(model, flags) }], () => 1);
  } catch (thrown) {
    // A guess at the sizes or values may not suit the model, which is no fault of the file.
    const { code, message } = /** @type {any} */ (thrown);
    if (!['bad-input', 'bad-config', 'limit', 'out-of-memory'].includes(code)) throw thrown;
    return { rows: 0, outputs: [], problem: message };
  }
}

/** @param {number} share */
const percent = (share) => `${rounded(100 * share)}%`;

/** @param {number} bytes */
function sizeText(bytes) {
  const [unit, name] = bytes >= 1e6 ? [1e6, 'MB'] : [1e3, 'KB'];
  return `${(bytes / unit).toFixed(1)} ${name}`;
}

/** @param {Comparison['outputs'][number]} figures */
function movementText({ name, values, changed, floats }) {
  if (!changed) return `${quote(name)} did not move`;
  if (!floats) return `${quote(name)} changed in ${changed} of ${plural(values, 'value')}`;
  const { largest, mean, scale, choices, sameChoices } = floats;
  return (
    `${quote(name)} moved by ${rounded(mean)} on average, and at most ${rounded(largest)}` +
    ` (${percent(largest / scale)} of its largest value)` +
    (choices ? `; the top index stayed in ${sameChoices} of ${choices}` : '')
  );
}

/**
 * @param {Comparison} comparison
 * @param {Flags} flags
 */
function comparisonLines({ rows, outputs, problem }, flags) {
  if (problem) return [`Not compared: made-up data did not run, so give --input. ${problem}`];
  const data = flags.input ? '--input' : 'made-up data (for real figures, give --input)';
  const lines = outputs.map((figures) => `  ${movementText(figures)}`);
  return [`On ${plural(rows, 'row')} of ${data}:`, ...lines];
}

/**
 * @param {string} source
 * @param {Flags} flags
 */
export async function shrink(source, flags) {
  const precision = /** @type {any} */ (
    choiceOf(flags, 'precision', ['float32', 'float16', 'int8']) ?? 'float32'
  );
  checkOutput(source, flags);
  const sink = fileSink(flags.output);
  /** @type {Model[]} */
  const models = [];
  try {
    const original = await openCounted(source, flags);
    models.push(original.model);
    const file = await original.model.save({ precision });
    const copy = await openCounted(file, { ...flags, weights: undefined });
    models.push(copy.model);
    const comparison = await measure(models, flags);
    sink.write(file);
    sink.keep?.();

    // Both loads read the Python, which is no part of either file.
    const pythonBytes = copy.bytesRead - file.length;
    const [bytesBefore, bytesAfter] = [original.bytesRead - pythonBytes, file.length];
    if (flags.json)
      return print(JSON.stringify({ precision, bytesBefore, bytesAfter, ...comparison }));
    const lines = [
      `before  ${sizeText(bytesBefore)}`,
      `after   ${sizeText(bytesAfter)} as ${precision} (${percent(bytesAfter / bytesBefore)})`,
      ...comparisonLines(comparison, flags),
    ];
    return print(lines.join('\n'));
  } finally {
    sink.close?.();
    for (const model of models) model.dispose();
  }
}
