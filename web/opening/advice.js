// Turns the library's advice to programmers into what to do on this page.
import { baseName, textOf } from '../files.js';
import { formatList, messageOf } from '../format.js';

/**
 * @typedef {object} Advice
 * @property {string} problem
 * @property {'weights' | 'architecture' | 'python'} [need] What would let the model load.
 * @property {string} [request] How to supply that.
 * @property {string[]} [missing] The files that the model names and lacks.
 */

const OPTION_ADVICE = /[;.] (?:give|supply|pass|load) [^\n]*(?:` option|customObjects)[^\n]*/i;

/** @param {string} message */
export const plainly = (message) =>
  message
    .replace(OPTION_ADVICE, '.')
    .replace('"the list of files/" holds', 'These files hold')
    .replace('Give one of these as `signature`', 'Under Signature, type one of these')
    .replace('Give the one to load.', 'Open one of them.')
    .replace(/ given in customObjects/, ' supplied');

/** @param {unknown} error */
export const isNoUseForPython = (error) =>
  messageOf(error).startsWith('Python source has no meaning');

/** The shards that a JSON file lists. @param {File} file @returns {Promise<string[]>} */
async function shardsOf(file) {
  try {
    const json = JSON.parse(await textOf(file));
    if (json.weight_map) return Object.values(json.weight_map).flat();
    return (json.weightsManifest ?? json).flatMap((/** @type {any} */ group) => group.paths);
  } catch {
    return [];
  }
}

/** The library stops at the first file that is missing. @param {string} first @param {File[]} files */
async function allMissing(first, files) {
  const lists = await Promise.all(files.filter(({ name }) => /\.json$/i.test(name)).map(shardsOf));
  const given = new Set(files.map(baseName));
  const names = [first, ...lists.flat()].map((path) => String(path).replace(/.*\//, ''));
  return [...new Set(names)].filter((name) => !given.has(name));
}

/**
 * @param {unknown} error
 * @param {File[]} files The model's.
 * @returns {Promise<Advice>}
 */
export async function adviceFor(error, files) {
  const message = messageOf(error);
  const lacking = /^"(.+)" is missing\./.exec(message)?.[1];
  if (lacking) {
    const missing = await allMissing(lacking, files);
    const wanted = lacking.startsWith('variables/') ? 'its variables folder' : formatList(missing);
    return {
      problem: '',
      need: 'weights',
      request: `Its weights are in other files. Add ${wanted}.`,
      missing,
    };
  }
  if (message.includes('holds weights but no architecture')) {
    return {
      problem: '',
      need: 'architecture',
      request:
        "It holds only weights. Add the model's JSON; or add the .py or .ipynb that builds it, and under Architecture type the expression that gives the model.",
    };
  }
  if (message.includes('`weights` option')) {
    return {
      problem: '',
      need: 'weights',
      request:
        'It holds only the architecture. Add its weights: the .h5 file or the checkpoint that was saved with it.',
    };
  }
  const problem = plainly(message);
  if (message.includes('`architecture`')) {
    const request =
      'Under Architecture, type the Python expression that gives the model or its inputs.';
    return { problem, need: 'python', request };
  }
  if (/`python`|customObjects/.test(message)) {
    const request = 'Add the .py or .ipynb that defines it. Python is read, not run.';
    return { problem, need: 'python', request };
  }
  return { problem };
}
