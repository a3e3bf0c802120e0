// Writes the module that does in an app what the page does: load, prepare the inputs and predict.
import { formatShape } from '../format.js';
import { washesOf } from '../inputs/washes.js';
import { looksLikeSoftmax } from '../views/values.js';

/** @typedef {import('../inputs/editor.js').Recipe} Recipe */
/** @typedef {import('../workbench.js').Opened} Opened */

const DEFAULTS = { channels: 3, dataFormat: 'channels_last', fit: 'stretch' };
const MOST_INLINE_NAMES = 2000;
const SOURCES = {
  file: 'a File, image, canvas or video',
  camera: 'a video element or a frame',
  pad: 'an image or canvas of the drawing, framed and coloured as in training',
};
/** The entry point of each helper that a snippet may call. */
const HELPERS = { audioToTensor: 'audio', imageToTensor: 'image', topK: 'top-k' };

/** JavaScript for a value. Text from files stays inside strings. @param {unknown} value @returns {string} */
function literal(value) {
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (!(value instanceof Object)) return JSON.stringify(value ?? null).replaceAll('<', '\\x3c');
  const entries = Object.entries(value).filter(
    ([key, item]) => item !== undefined && item !== Object(DEFAULTS)[key],
  );
  return `{ ${entries.map(([key, item]) => `${key}: ${literal(item)}`).join(', ')} }`;
}

/** A file's name as a relative URL. @param {{name: string}} file */
const urlOf = ({ name }) => name.replace(/[%#?:\\]/g, encodeURIComponent);

/** @param {Opened} opened */
function loading({ model, options }) {
  const [main, ...others] = model.filesRead;
  // Shards and the parts of an unzipped .keras are found beside the main file, but not other weights.
  const isPaired =
    /\.json$/i.test(main.name) && !others.some(({ name }) => name.endsWith('metadata.json'));
  const weights = others.find(
    ({ name }) => isPaired && /\.(h5|hdf5|index|keras|weights\.json)$/i.test(name),
  );
  const given = {
    ...options,
    weights: weights && urlOf(weights),
    python: options.python?.map(urlOf),
  };
  const rest = Object.values(given).some(Boolean) ? `, ${literal(given)}` : '';
  return `const model = await loadModel(${literal(urlOf(main))}${rest});`;
}

/** @param {string} name @param {Recipe & {kind: 'picture'}} recipe */
function washing(name, recipe) {
  const fills = washesOf(recipe).flatMap((settings) => [
    `  Object.assign(context, ${literal(settings)});`,
    '  context.fillRect(0, 0, bitmap.width, bitmap.height);',
  ]);
  if (!fills.length) return [];
  return [
    '{',
    `  const bitmap = await createImageBitmap(${name}, { colorSpaceConversion: "none" });`,
    '  const context = new OffscreenCanvas(bitmap.width, bitmap.height).getContext("2d");',
    '  context.drawImage(bitmap, 0, 0);',
    ...fills,
    `  ${name} = context.canvas;`,
    '}',
  ];
}

/**
 * How one argument of the snippet's `predict` becomes a tensor.
 * @param {Recipe} recipe @param {import('../inputs/editor.js').Spec} spec @param {string} suffix
 */
function preparing(recipe, spec, suffix) {
  if (recipe.kind === 'values') {
    const name = `rows${suffix}`;
    return {
      name,
      about: `nested lists of shape ${formatShape(spec.shape)}`,
      lines: [],
      tensor: name,
    };
  }
  const [name, tensor] = [`${recipe.kind}${suffix}`, `x${suffix}`];
  const args = `${name}, ${literal(recipe.options)}`;
  if (recipe.kind === 'sound') {
    const shape = recipe.shape.map((size) => (size > 1 ? `${tensor}.data.length` : 1)).join(', ');
    const lines = [
      `const ${tensor} = await audioToTensor(${args});`,
      `${tensor}.shape = [${shape}];`,
    ];
    return { name, about: 'a WAV file or an AudioBuffer', lines, tensor };
  }
  const lines = [...washing(name, recipe), `const ${tensor} = await imageToTensor(${args});`];
  if (recipe.shape.length !== 4) lines.push(`${tensor}.shape = ${literal(recipe.shape)};`);
  return { name, about: SOURCES[recipe.source], lines, tensor };
}

/** The statements that end in `outputs`. @param {Opened} opened @param {Recipe[]} recipes */
function predicting({ model: { inputs } }, recipes) {
  const parts = recipes.map((recipe, at) =>
    preparing(recipe, inputs[at], inputs.length > 1 ? `${at + 1}` : ''),
  );
  const [only] = parts.length === 1 ? recipes : [];
  // A camera's frames are prepared and run in a worker, which keeps the page smooth.
  if (only?.kind === 'picture' && only.source === 'camera' && only.shape.length === 4) {
    const call = `const outputs = await model.predictImage(picture, ${literal(only.options)});`;
    return { parts, entry: 'kerasm/worker', lines: [...washing('picture', only), call] };
  }
  const keyed = parts.map(({ tensor }, at) => `${literal(inputs[at].name)}: ${tensor}`);
  const call = `const outputs = model.predict(${only ? parts[0].tensor : `{ ${keyed.join(', ')} }`});`;
  return { parts, entry: 'kerasm', lines: [...parts.flatMap(({ lines }) => lines), call] };
}

/**
 * @param {Opened} opened
 * @param {Recipe[]} recipes
 * @param {import('../worker/model.js').Shown[]} outputs
 * @param {string[]} names Of the classes.
 */
export function snippetFor(opened, recipes, [first], names) {
  const { parts, entry, lines } = predicting(opened, recipes);
  const classes = opened.model.hasBareOutput && first.shape.length === 2 ? first.shape[1] : 0;
  const isNamed = classes > 1 && names.length === classes && classes <= MOST_INLINE_NAMES;
  const row = Float64Array.from(/** @type {Float32Array} */ (first.data.slice(0, classes)), Number);
  const ranks = isNamed || (classes > 1 && (first.isProbability || looksLikeSoftmax(row)));
  const naming = isNamed
    ? '.map((best) => best.map(({ index, value }) => ({ name: names[index], value })))'
    : '';
  const body = [...lines, ranks ? `return topK(outputs)${naming};` : 'return outputs;'];
  const used = Object.entries(HELPERS).filter(([name]) =>
    body.some((line) => line.includes(` ${name}(`)),
  );
  return [
    `import { loadModel } from "${entry}";`,
    ...used.map(([name, path]) => `import { ${name} } from "kerasm/${path}";`),
    '',
    loading(opened),
    ...(isNamed ? [`const names = ${literal(names)};`] : []),
    '',
    ...parts.map(({ name, about }) => `// ${name}: ${about}.`),
    ...(ranks ? ['// Gives the five best classes of each row.'] : []),
    `export async function predict(${parts.map(({ name }) => name).join(', ')}) {`,
    ...body.map((line) => `  ${line}`),
    '}',
  ].join('\n');
}
