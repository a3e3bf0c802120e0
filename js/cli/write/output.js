// Where results go. A file appears under its name only once it is whole.
import { once } from 'node:events';
import {
  closeSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { extname } from 'node:path';
import { choiceOf } from '../flags.js';
import { inputError, quote, usageError } from '../terminal.js';
import { checkSameShapes, FORMATS } from './formats.js';
import { Pen } from './pen.js';

/** @typedef {import('./formats.js').Result} Result */

/**
 * @typedef {object} Sink
 * @property {(data: string | Uint8Array) => unknown} write
 * @property {(header: Uint8Array) => unknown} [rewrite] Overwrites the start.
 * @property {() => void} [keep]
 * @property {() => void} [close]
 */

/** Results wait for others to share a write until they are this large, or this old. */
const WRITE_BYTES = 1 << 16;
const WRITE_MILLISECONDS = 20;

/** @type {Sink} */
const STANDARD_OUTPUT = {
  write: (data) => process.stdout.write(data) || once(process.stdout, 'drain'),
};

/**
 * @param {string} path
 * @param {string} name
 * @param {string} mode
 */
function create(path, name, mode) {
  try {
    return openSync(path, mode);
  } catch (error) {
    throw inputError(
      `Cannot write ${quote(name)}: ${/** @type {Error} */ (error).message.split(',')[0]}.`,
    );
  }
}

/** @param {string} path @returns {Sink} */
export function fileSink(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) {
    const device = create(path, path, 'w');
    return { write: (data) => writeFileSync(device, data), close: () => closeSync(device) };
  }
  const target = stats ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.part`;
  const file = create(draft, path, 'wx');
  const discard = () => rmSync(draft, { force: true });
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => {
      discard();
      process.kill(process.pid, signal);
    });
  }
  return {
    write: (data) => writeFileSync(file, data),
    rewrite: (header) => writeSync(file, header, 0, header.length, 0),
    keep: () => renameSync(draft, target),
    close() {
      closeSync(file);
      discard();
    },
  };
}

/**
 * An object keeps only one of two keys that are the same.
 * @param {Result} ids
 * @param {Result[]} outputs
 */
const namedApart = (ids, outputs) =>
  outputs.some(({ name }) => name === ids.name) ? { ...ids, name: `input_${ids.name}` } : ids;

/** @param {import('../flags.js').Flags} flags */
export function openOutput(flags) {
  const { output: path = '-' } = flags;
  const suffix = extname(path).slice(1).toLowerCase().replace('ndjson', 'jsonl');
  const name = choiceOf(flags, 'to', Object.keys(FORMATS)) ?? suffix;
  const format = Object.hasOwn(FORMATS, name) ? FORMATS[name] : FORMATS.json;
  if (format === FORMATS.npy && (flags.id ?? flags.top ?? flags.labels) !== undefined) {
    throw usageError(
      'A .npy file holds only scores: with --id, --top or --labels, write JSON or CSV.',
    );
  }
  const sink = path === '-' ? STANDARD_OUTPUT : fileSink(path);
  if (format.header && !sink.rewrite) throw usageError('Writing .npy needs a file: give --output.');
  const pen = new Pen();
  /** @type {Promise<unknown>} The last write. If it failed, so does every flush after it. */
  let written = Promise.resolve();
  let flushedAt = 0;
  const flush = () => {
    flushedAt = performance.now();
    const bytes = pen.take();
    written = written.then(() => bytes.length && sink.write(bytes));
    return written;
  };
  /** @type {Result[]} */
  let first = [];
  let rows = 0;
  return {
    /**
     * @param {Result[]} outputs
     * @param {Result} [ids] They go first, in a format that has room for them.
     * @returns {Promise<unknown> | undefined} A write to wait for, if one was due.
     */
    add(outputs, ids) {
      const results =
        ids && format !== FORMATS.npy ? [namedApart(ids, outputs), ...outputs] : outputs;
      if (!rows) first = results;
      // This runs once the input has to be waited for.
      if (!pen.length) setImmediate(() => flush().catch(() => {}));
      if (!rows && format.header) pen.bytes(format.header(results, 0));
      if (format.isTable) checkSameShapes(first, results);
      format.batch(pen, results, !rows);
      rows += results[0].shape[0];
      const isDue = pen.length >= WRITE_BYTES || performance.now() - flushedAt > WRITE_MILLISECONDS;
      return isDue ? flush() : undefined;
    },
    async finish() {
      pen.text(format.closing ?? '');
      await flush();
      if (format.header) sink.rewrite?.(format.header(first, rows));
      sink.keep?.();
    },
    /** After a fault, the rows before it are still written. */
    async close() {
      await flush().catch(() => {});
      sink.close?.();
    },
  };
}
