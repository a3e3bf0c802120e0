// The options of each command. Both the parser and --help are made from them.

/**
 * A value that ends in "..." marks an option that may be repeated.
 * @typedef {Record<string, [value: string, meaning: string, short?: string]>} Options
 */

/** @type {Options} */
const COMMON = {
  weights: ['FILE', 'The weights for a model JSON', 'w'],
  python: ['FILE...', "A .py or .ipynb with the model's own code; repeat it, the main one first"],
  architecture: ['EXPRESSION', 'For weights alone: Python that gives the model, as "build(10)"'],
  signature: ['NAME', "Which of a SavedModel's signatures to run"],
  'custom-objects': ['FILE', 'A JavaScript module whose default export is customObjects'],
  'max-memory': ['SIZE', 'The most that the model may use, in bytes or as 512MB or 2GiB'],
  exact: ['', 'Leave out rearrangements that spread rounding, such as Winograd convolution'],
  help: ['', 'Show this help', 'h'],
};

/** @type {Options} */
const RUNNING = { threads: ['N', 'A count, or "auto" (default 1)', 't'] };

/** @type {Options} */
const SHAPES = {
  'batch-size': ['N', 'Rows to run at once (default 1)', 'b'],
  size: ['LIST', 'Sizes for the other unknown axes, in order, as 224,224; one serves them all'],
};

/** @type {Options} */
const READING = {
  from: ['FORMAT', 'npy, json, csv, lines, picture or sound (default: by name and content)'],
  mode: ['NAME', 'How pixels are scaled: raw (0 to 255, the default), unit, tf, caffe or torch'],
  fit: ['NAME', 'For a picture of another shape: stretch (the default), crop or pad'],
  interpolation: ['NAME', 'How pictures are resized, as in tf.image.resize (default bilinear)'],
  antialias: ['', 'Smooth a picture that is made smaller'],
  upright: ['', 'Turn a picture as its EXIF data says, which Keras does not'],
  'sample-rate': ['N', "The model's samples a second, to resample sounds to"],
  mix: ['', "Average a sound's channels, rather than take the first"],
  columns: ['LIST', 'CSV columns to read, by name, number or range, as age,3-7', 'c'],
  header: ['', 'The CSV has a header row'],
  'no-header': ['', 'The CSV has neither header nor titles'],
  'keep-totals': ['', 'CSV rows that start with a word such as Total are data'],
  'keep-spaces': ['', 'Spaces around CSV text that has no quotes are part of it'],
  delimiter: ['CHARACTER', 'What separates CSV cells; "tab" for a tab'],
  decimal: ['MARK', '"point" or "comma", for CSV numbers'],
  encoding: ['NAME', 'Of text with no byte order mark, as windows-1252 (default utf-8)'],
};

/** @type {Record<string, {operands: string, purpose: string, options: Options}>} */
export const COMMANDS = {
  summary: {
    operands: 'MODEL',
    purpose: 'Show the layers, their shapes and their parameters',
    options: { json: ['', 'Write the inputs, outputs and layers as JSON'], ...COMMON },
  },
  predict: {
    operands: 'MODEL [[NAME=]INPUT]...',
    purpose: 'Run the model on pictures, sounds, or each row of .npy, JSON, CSV or text',
    options: {
      output: ['FILE', 'Where to write (default: standard output)', 'o'],
      to: ['FORMAT', 'json, jsonl, csv or npy (default: by the name of --output, else json)'],
      layer: ['NAME', "Give this layer's output in place of the model's"],
      top: ['N', "Give each row's N best classes and their scores (default 5 with --labels)"],
      labels: ['FILE', 'The names of the classes, one on each line, or as JSON or CSV'],
      id: ['COLUMN', 'A CSV column or JSON key to copy to the output'],
      'batch-size': ['N', 'Rows to run at once (default 32)', 'b'],
      ...READING,
      ...RUNNING,
      ...COMMON,
    },
  },
  shrink: {
    operands: 'MODEL -o FILE',
    purpose: 'Write a smaller .keras file, and show how far its outputs moved',
    options: {
      output: ['FILE', 'The .keras file to write', 'o'],
      precision: ['NAME', 'float32 (the default), float16, or int8, which only kerasm reads', 'p'],
      input: ['[NAME=]FILE...', 'Data to compare on, as for predict (default: made up)', 'i'],
      'batch-size': ['N', 'Rows to run at once (default 8)', 'b'],
      size: SHAPES.size,
      json: ['', 'Write the figures as JSON'],
      ...READING,
      ...RUNNING,
      ...COMMON,
    },
  },
  bench: {
    operands: 'MODEL',
    purpose: 'Time loading and predicting, on made-up inputs',
    options: {
      ...SHAPES,
      seconds: ['N', 'How long to keep predicting (default 2)'],
      profile: ['', 'Also show the time of each step'],
      json: ['', 'Write the figures as JSON'],
      ...RUNNING,
      ...COMMON,
    },
  },
  check: {
    operands: 'MODEL',
    purpose: 'List everything in the file that cannot run',
    options: { json: ['', 'Write the list as JSON'], ...COMMON },
  },
  plan: {
    operands: 'MODEL',
    purpose: 'Show the fused steps that the model runs as',
    options: { ...SHAPES, ...RUNNING, ...COMMON },
  },
};

/** @param {string[][]} rows */
function twoColumns(rows) {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n');
}

export function overview() {
  const commands = Object.entries(COMMANDS).map(([name, { purpose }]) => [name, purpose]);
  return `Usage: kerasm COMMAND MODEL [options]

Runs a Keras model as it was saved. MODEL is a file, a folder or a URL.

${twoColumns(commands)}

"kerasm COMMAND --help" lists a command's options, and "kerasm --version" gives the version.
The exit code is 0 on success, 1 when the model or an input is at fault, and 2 for wrong usage.`;
}

/** @param {string} name */
export function commandHelp(name) {
  const { operands, purpose, options } = COMMANDS[name];
  const rows = Object.entries(options).map(([option, [value, meaning, short]]) => [
    `${short ? `-${short},` : '   '} --${option} ${value.replace('...', '')}`,
    meaning,
  ]);
  return `Usage: kerasm ${name} ${operands} [options]\n\n${purpose}.\n\n${twoColumns(rows)}`;
}
