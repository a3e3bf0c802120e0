// Reads the layer and op tables in src/layers, and writes them as the lists of docs/layers.md.
// Run it (`make layers-doc`) after changing a table.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const LAYERS = new URL('../../src/layers/', import.meta.url);
export const PAGE = new URL('../../docs/layers.md', import.meta.url);
const MARKER = '<!-- The rest is written by `make layers-doc`, from the tables in src/layers. -->';
const NAMESPACES = {
  ops: '`keras.ops`',
  tf: '`tf`, in any of its modules',
  v1: '`tf.compat.v1`, where it differs',
  K: '`keras.backend`',
  raw: 'Graph ops in a `TensorFlowOpLayer`',
};

const read = (path) => readFileSync(new URL(path, LAYERS), 'utf8');
const joined = (literals) => literals.replace(/"\s*"/g, '').slice(1, -1);
const byName = (a, b) => a.localeCompare(b, 'en');
const listed = (names) => names.map((name) => `\`${name}\``).join(', ');

/** The bodies of the arrays in `source` whose declarations match. */
function tables(source, declaration) {
  const pattern = new RegExp(`${declaration.source} = \\{(.*?)\\};$`, 'gms');
  return [...source.matchAll(pattern)].map(([, body]) => body);
}

/** The space-separated names that start each row. */
function namesIn(table) {
  const rows = [...table.matchAll(/\{((?:"[^"]*"\s*)+),/g)];
  return rows.flatMap(([, literals]) => joined(literals.trim()).split(' '));
}

function layerTables(folder) {
  const files = readdirSync(new URL(folder, LAYERS)).filter((name) => name.endsWith('.c'));
  return files.flatMap((name) =>
    tables(read(folder + name), /km_layer_kind (?!unusual_ops)\w+\[\]/),
  );
}

/** Maps each family to the `core` and `full` class names in it. */
export function layerFamilies() {
  const families = new Map([['Core', { core: ['InputLayer'], full: [] }]]);
  const add = (family, module, table) => {
    if (!families.has(family)) families.set(family, { core: [], full: [] });
    families.get(family)[module].push(...namesIn(table));
  };
  for (const [module, folder] of Object.entries({ core: './', full: 'full/' })) {
    for (const section of layerTables(folder).join('').split('/* ').slice(1)) {
      add(section.slice(0, section.indexOf(' */')), module, section);
    }
  }
  add('Preprocessing', 'full', layerTables('preprocessing/').join(''));
  add('Ops and functions', 'full', layerTables('operations/').join(''));
  return families;
}

export function impossibleLayers() {
  const [table] = tables(read('full/table.c'), /impossible\[\]\[2\]/);
  return [...table.matchAll(/\{"([^"]*)",\s*"([^"]*)"\}/g)].map(([, names, reason]) => ({
    names: names.split(' '),
    reason,
  }));
}

function operationRows() {
  const files = readdirSync(new URL('operations/', LAYERS)).filter((name) => name.endsWith('.c'));
  const names = files
    .flatMap((name) => tables(read(`operations/${name}`), /km_function km_\w+_functions\[\]/))
    .flatMap(namesIn);
  return Object.entries(NAMESPACES).map(([prefix, title]) => {
    const own = names.filter((name) => name.startsWith(`${prefix}.`));
    return `| ${title} | ${listed(own.map((name) => name.slice(prefix.length + 1)).sort(byName))} |`;
  });
}

/** The page as it should be: its own prose, then the lists. */
export function currentPage() {
  const families = [...layerFamilies()].map(
    ([family, { core, full }]) => `| ${family} | ${listed(core)} | ${listed(full)} |`,
  );
  const impossible = impossibleLayers().map(
    ({ names, reason }) => `| ${listed(names)} | It ${reason} |`,
  );
  return `${readFileSync(PAGE, 'utf8').split(MARKER)[0]}${MARKER}

## Layers

| Family | In the core module | In the full module |
|---|---|---|
${families.join('\n')}

## Layers that cannot run

| Class | Why |
|---|---|
| A subclassed model or layer | Its logic is Python code that the file does not hold |
${impossible.join('\n')}

## Ops on tensors

These run as nodes of a model and inside [Lambda layers](lambda.md), in the full module.

| Namespace | Functions |
|---|---|
${operationRows().join('\n')}
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(PAGE, currentPage());
