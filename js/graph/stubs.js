// The start of a traced class, for one that a file names and nothing supplies. All that comes from
// the file is written as a string literal, or as an identifier of ASCII letters and digits.

/**
 * What src/keras/graph/check.c tells of a missing class.
 * @typedef {object} MissingClass
 * @property {string} problem The message that it goes with; empty for the model's own class.
 * @property {string} className
 * @property {boolean} isModel
 * @property {Record<string, any>} config
 * @property {boolean} hasPaths Whether the weights' names start with Python's attributes.
 * @property {boolean} isWrapped Whether they start with its wrapper's attribute, before its own.
 * @property {{name: string, shape: number[]}[]} weights
 */

const LONGEST_VALUE = 200;
const MOST_LINES = 200;

/** JSON in printable ASCII, with nothing that ends a line or a script element. @param {any} value */
const literal = (value) =>
  JSON.stringify(value).replace(
    /[^ -~]|</g,
    (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** For a comment. @param {any} value */
function brief(value) {
  const text = literal(value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text;
}

/** A capital keeps it from being a reserved word. @param {string} className */
function identifier(className) {
  const word = className.replace(/^.*>/s, '').replace(/\W/g, '_');
  return /^[A-Z]/.test(word) ? word : `Layer_${word}`;
}

/** @param {string} name */
const property = (name) => (/^[A-Za-z_]\w*$/.test(name) ? `this.${name}` : `this[${brief(name)}]`);

/** @param {string[]} lines */
const cut = (lines) =>
  lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), '// And more.'] : lines;

/** @param {string} head @param {string[]} lines */
const method = (head, lines) => [`  ${head} {`, ...lines.map((line) => `    ${line}`), '  }'];

/** @param {MissingClass} missing */
export function stubFor({ className, isModel, config, hasPaths, isWrapped, weights }) {
  const own = [];
  const held = [];
  let lastHolder;
  for (const { name, shape } of weights) {
    const [holder, ...rest] = name.split('/').slice(hasPaths && isWrapped ? 1 : 0);
    const sizes = `[${shape.join(', ')}]`;
    if (hasPaths && (holder === 'vars' || !rest.length)) {
      const target = property(rest.length ? `weight${rest[0]}` : String(holder));
      own.push(`${target} = g.weight({ shape: ${sizes} }); // ${brief(name)}`);
      continue;
    }
    if (hasPaths && holder !== lastHolder) {
      const isUnnamed = /^(layers|_layer_checkpoint_dependencies)$/.test(holder);
      held.push(
        isUnnamed
          ? '// Layers that the file lists by class, in the order that they are made:'
          : `// ${property(holder)} = g.layer(...);`,
      );
    }
    lastHolder = holder;
    held.push(`//   ${brief(name)} ${sizes}`);
  }
  const settings = Object.entries(config ?? {})
    .filter(([key]) => !['name', 'trainable', 'dtype'].includes(key))
    .map(([key, value]) => `// ${brief(key)}: ${brief(value)}`);
  const name = identifier(className);
  const unwritten = `throw new Error('${name}.trace is not written yet.');`;
  return [
    `// customObjects: { ${brief(className)}: ${name} }`,
    `class ${name} {`,
    ...(isModel ? ['  static isModel = true;', ''] : []),
    ...method('constructor(g, config)', [...cut(settings), 'this.config = config;', ...cut(held)]),
    ...(own.length ? ['', ...method('build(g, inputShape)', cut(own))] : []),
    '',
    ...method('trace(g, x, { training, mask })', [unwritten]),
    '}',
  ].join('\n');
}
