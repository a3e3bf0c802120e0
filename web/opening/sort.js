// Tells what each given file is for.
import { baseName, mediumOf, textOf } from '../files.js';

/** @typedef {Record<'model' | 'python' | 'labels' | 'inputs', File[]>} Sorted */

const LARGEST_LABELS = 4e6;
const LABEL_NAME = /(label|class|name|dict|synset|metadata|categor)[^/]*$/i;
const TEXT_TYPE = /\.(txt|csv|tsv|json|names|labels|pbtxt)$/i;
/** A key of TensorFlow.js's, or a list of shards. */
const MANIFEST = /"(modelTopology|weightsManifest|weight_map)"\s*:|^\s*\[\s*\{\s*"(paths|weights)"/;
/** The keys of Keras's config, which may be inside a string. */
const CONFIG_KEYS = [/"class_name\\?"\s*:/, /"config\\?"\s*:/];

/** @param {string} path */
const mayHoldLabels = (path) => TEXT_TYPE.test(path) && LABEL_NAME.test(path);

/** @param {File} file */
async function isModelJson(file) {
  const text = await textOf(file.slice(0, LARGEST_LABELS));
  return (
    baseName(file) === 'model.json' ||
    MANIFEST.test(text) ||
    CONFIG_KEYS.every((key) => key.test(text))
  );
}

/** @param {File} file @returns {Promise<keyof Sorted | undefined>} */
async function purposeOf(file) {
  const { name } = file;
  const isInFolder = name.includes('/');
  if (isInFolder && /(^|\/)(\.|__MACOSX\/)/.test(name)) return undefined;
  if (/\.(py|ipynb)$/i.test(name)) return 'python';
  if (mediumOf(file)) return isInFolder ? undefined : 'inputs';
  if (!TEXT_TYPE.test(name) || /(^|\/)assets\//.test(name)) return 'model';
  if (/\.json$/i.test(name) && (await isModelJson(file))) return 'model';
  const isSmall = file.size <= LARGEST_LABELS;
  if (isSmall && mayHoldLabels(name)) return 'labels';
  if (isInFolder) return undefined;
  return isSmall && !/\.[ct]sv$/i.test(name) ? 'labels' : 'inputs';
}

/** @param {File[]} given */
export async function sortFiles(given) {
  /** @type {Sorted} */
  const sorted = { model: [], python: [], labels: [], inputs: [] };
  for (const file of given) {
    const purpose = await purposeOf(file);
    if (purpose) sorted[purpose].push(file);
  }
  // Keras keeps its version in metadata.json, and Teachable Machine its class names.
  const metadata = sorted.labels.filter((file) => baseName(file) === 'metadata.json');
  if (sorted.model.length) sorted.model.push(...metadata);
  for (const zip of sorted.model.filter(({ name }) => /\.zip$/i.test(name))) {
    const { membersOf } = await import('./zip.js');
    for (const member of await membersOf(zip, mayHoldLabels, LARGEST_LABELS)) {
      if ((await purposeOf(member)) === 'labels') sorted.labels.push(member);
    }
  }
  return sorted;
}
