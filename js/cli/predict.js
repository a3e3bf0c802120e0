import { asInputs, batchSizeOf, isScalar, openModel } from './flags.js';
import { openInputs } from './read/inputs.js';
import { inputError, Progress, plural, quote, shapeText } from './terminal.js';
import { bestClasses } from './write/best.js';
import { openOutput } from './write/output.js';

/** @typedef {import('./read/rows.js').Tensor} Tensor */
/** @typedef {import('./write/formats.js').Result} Result */

/**
 * The tensors of a prediction in a flat list, named for their keys or else for their layers.
 * @param {any} outputs
 * @param {readonly {name: string}[]} declared
 * @returns {Result[]}
 */
export function namedResults(outputs, declared) {
  /** @type {(name: string, tensor: any) => Result} */
  const named = (name, { data, shape, dtype }) => ({ name, data, shape, dtype });
  if (typeof outputs.dtype === 'string') return [named(declared[0].name, outputs)];
  /** @type {Result[]} */
  const results = [];
  /** @type {(node: any, path: string[], isKeyed: boolean) => void} */
  const visit = (node, path, isKeyed) => {
    if (typeof node.dtype === 'string') {
      results.push(named(isKeyed ? path.join('.') : declared[results.length].name, node));
      return;
    }
    for (const key of Array.isArray(node) ? node.keys() : Object.keys(node).sort()) {
      visit(node[key], [...path, String(key)], isKeyed || !Array.isArray(node));
    }
  };
  visit(outputs, [], false);
  return results;
}

/**
 * @param {import('./flags.js').Model} model
 * @param {Pick<import('./flags.js').Model, 'inputs' | 'outputs'>} ends The model's own, which it
 *   copies each time that it is asked.
 * @param {Tensor[]} batch
 * @param {number} done The rows before this batch.
 */
function runBatch(model, { inputs, outputs }, batch, done) {
  const [rows] = batch[0].shape;
  let results;
  try {
    const given = batch.map((x, at) =>
      isScalar(inputs[at]) ? { ...x, shape: x.shape.slice(1) } : x,
    );
    results = namedResults(model.predict(asInputs(model, given)), outputs);
  } catch (thrown) {
    const error = /** @type {Error} */ (thrown);
    const place = rows === 1 ? `Row ${done + 1}` : `Rows ${done + 1} to ${done + rows}`;
    error.message = `${place}: ${error.message}`;
    throw error;
  }
  // A graph of one row, such as a detector, may give any number of results for it.
  if (model.isGraph && inputs.every((input) => isScalar(input) || input.shape[0] === 1)) {
    results.forEach((result, at) => {
      if (outputs[at].shape[0] !== 1) result.shape = [1, ...result.shape];
    });
  }
  const stray = results.find(({ shape }) => shape[0] !== rows);
  if (!stray) return results;
  throw inputError(
    `For ${plural(rows, 'row')} the output ${quote(stray.name)} is ${shapeText(stray.shape)}, ` +
      'so it cannot be written row by row. Choose another with --layer.',
  );
}

/**
 * @param {string} source
 * @param {import('./flags.js').Flags} flags
 * @param {string[]} paths
 */
export async function predict(source, flags, paths) {
  const loaded = await openModel(source, flags);
  const model = flags.layer === undefined ? loaded : loaded.subModel({ outputs: flags.layer });
  const ranked = await bestClasses(flags);
  const output = openOutput(flags);
  const progress = new Progress(flags.output !== undefined || !process.stdout.isTTY);
  try {
    // Pictures that are not resized may each be huge.
    const isUnbounded = model.inputs.some(
      ({ shape }) => shape.length > 3 && shape.includes(null, 1),
    );
    const batchSize = batchSizeOf(model, flags, isUnbounded ? 1 : 32);
    const inputs = openInputs(paths, model.inputs, batchSize, flags);
    const ends = { inputs: model.inputs, outputs: model.outputs };
    let done = 0;
    const showProgress = () => progress.show(plural(done, 'row'), inputs.shareRead());
    for await (const batches of inputs.batchLists) {
      for (const { tensors, ids } of batches) {
        const writing = output.add(ranked(runBatch(model, ends, tensors, done)), ids);
        done += tensors[0].shape[0];
        if (!writing) continue;
        await writing;
        showProgress();
      }
      showProgress();
    }
    if (!done) throw inputError('The input holds no rows.');
    await output.finish();
  } finally {
    progress.clear();
    await output.close();
    model.dispose();
    loaded.dispose();
  }
}
