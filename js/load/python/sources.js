// Turns the `python` and `architecture` options into the JSON that the core interprets.
import { KerasmError } from '../../engine/errors.js';
import { fileOfText } from '../files.js';
import { openSource } from '../sources.js';
import { explain } from '../transfer.js';
import { Unreadable } from './grammar.js';
import { normalize } from './lines.js';
import { node } from './nodes.js';
import { codeCells, pythonOfCell } from './notebook.js';
import { readExpression, readStatements } from './script.js';

/** @typedef {import('../files.js').SourceFile} SourceFile */
/** @typedef {import('../transfer.js').Transfer} Transfer */

/** A notebook is mostly its saved outputs, so a file may be far larger than its code. */
const MAX_FILE_BYTES = 64 << 20;
/** Of all files together. */
const MAX_CODE_CHARACTERS = 2_000_000;

/**
 * @param {any} source
 * @param {Transfer} transfer
 * @returns {Promise<{file: SourceFile, folders: string[]}>}
 */
async function open(source, transfer) {
  if (source?.then) return open(await source, transfer);
  if (typeof source === 'string' && source.includes('\n')) {
    return { file: fileOfText('text', source), folders: [] };
  }
  const file = await openSource(source, transfer);
  const isAddress = typeof source === 'string' || source instanceof URL;
  const path = isAddress ? String(source) : source.webkitRelativePath || source.url || '';
  const parts = path.slice(0, Math.max(path.lastIndexOf(file.name), 0)).split(/[\\/]/);
  return { file, folders: parts.filter((/** @type {string} */ part) => !/^\.*$/.test(part)) };
}

/**
 * A script's text, or a notebook's code cells.
 * @param {SourceFile} file
 */
function codeOf({ name, size, read }) {
  if (name.endsWith('/')) {
    throw new KerasmError('bad-argument', `"${name}" is a folder; list its Python files instead.`);
  }
  if (size > MAX_FILE_BYTES) {
    throw new KerasmError('limit', `"${name}" has ${size} bytes; the limit for Python is 64 MiB.`);
  }
  const bytes = new Uint8Array(size);
  read(0, bytes);
  const wrongKind = () =>
    new KerasmError('bad-file', `"${name}" is neither Python source in UTF-8 nor a notebook.`);
  if (bytes.includes(0)) throw wrongKind();
  const text = new TextDecoder().decode(bytes);
  if (!/^\s*\{\s*"/.test(text)) return { spans: [{ text, line: 1 }], clean: normalize };
  let notebook;
  try {
    notebook = JSON.parse(text);
  } catch (cause) {
    throw explain('bad-file', `Cannot read the notebook "${name}"`, cause);
  }
  if (!Array.isArray(notebook.cells)) throw wrongKind();
  return { spans: codeCells(notebook.cells), clean: pythonOfCell };
}

/**
 * Each file's stem, after as many of its folders as tell it from the others.
 * @param {{file: SourceFile, folders: string[]}[]} opened
 */
function moduleNames(opened) {
  const paths = opened.map(({ file, folders }) => {
    // A page that takes dropped folders names each File by its path.
    const path = [...folders, ...file.name.replace(/\.[^./]*$/, '').split('/')];
    return path.at(-1) === '__init__' && path.length > 1 ? path.slice(0, -1) : path;
  });
  return paths.map((path) => {
    let rivals = paths.filter((other) => other !== path);
    for (let count = 1; ; count++) {
      rivals = rivals.filter((other) => other.at(-count) === path.at(-count));
      if (!rivals.length || count === path.length) return path.slice(-count).join('.');
    }
  });
}

/** @param {unknown} architecture */
function readArchitecture(architecture) {
  if (architecture === undefined) return null;
  const refusal = (/** @type {string} */ reason) =>
    new KerasmError(
      'bad-argument',
      `architecture must be one Python expression, such as 'build_model(10)', but ${reason}.`,
    );
  if (typeof architecture !== 'string') throw refusal('is not a string');
  if (architecture.length > MAX_CODE_CHARACTERS) throw refusal('is too long');
  try {
    return readExpression(normalize(architecture));
  } catch (error) {
    throw error instanceof Unreadable ? refusal(`has ${error.message}`) : error;
  }
}

/**
 * @param {any} python A script or notebook, or a list of them with the main one first.
 * @param {string | undefined} architecture
 * @param {Transfer} transfer
 * @returns {Promise<string>} `{modules: [{name, file, tree}], architecture}`
 */
export async function readPython(python, architecture, transfer) {
  const expression = readArchitecture(architecture);
  const given = await python;
  if (!given) {
    throw new KerasmError('bad-argument', 'architecture needs the `python` option as well.');
  }
  const sources = Array.isArray(given) || given[0]?.stream ? Array.from(given) : [given];
  if (!sources.length) throw new KerasmError('bad-argument', 'python is an empty list.');
  const opened = await Promise.all(sources.map((source) => open(source, transfer)));
  const codes = opened.map(({ file }) => codeOf(file));
  const size = codes.flatMap(({ spans }) => spans).reduce((sum, { text }) => sum + text.length, 0);
  if (size > MAX_CODE_CHARACTERS) {
    throw new KerasmError(
      'limit',
      `The Python source has ${size} characters; the limit is ${MAX_CODE_CHARACTERS}.`,
    );
  }
  const names = moduleNames(opened);
  const tally = { statements: 0 };
  const modules = codes.map(({ spans, clean }, at) => {
    const body = spans.flatMap(({ text, line }) =>
      readStatements({ text: clean(text), line }, tally),
    );
    return { name: names[at], file: opened[at].file.name, tree: node('block', { line: 1 }, body) };
  });
  return JSON.stringify({ modules, architecture: expression });
}
