// Asks the modules what they hold, and writes that as the lists of docs/layers.md and
// docs/tensorflow-ops.md. Run it (`make layers-doc`) after changing a table.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { contentsOf } from '../support/modules.js';
import { loadLayer } from './models.js';

export const PAGE = new URL('../../docs/layers.md', import.meta.url);
export const OPS_PAGE = new URL('tensorflow-ops.md', PAGE);
const MARKER = '<!-- The rest is written by `make layers-doc`, from what the modules list. -->';
const [CANNOT_RUN, OURS] = ['Cannot run', 'Made by the builder'];
const NAMESPACES = {
  ops: '`keras.ops`',
  tf: '`tf`, in any of its modules',
  v1: '`tf.compat.v1`, where it differs',
  K: '`keras.backend`',
};

const byName = (a, b) => a.localeCompare(b, 'en');
const listed = (names) => names.map((name) => `\`${name}\``).join(', ');

const [core, full] = await Promise.all(['core', 'full'].map(contentsOf));

const classesOf = ({ layers }, name) =>
  layers.filter(({ family }) => family === name).flatMap(({ classes }) => classes);

/** Maps each family to the `core` and `full` class names in it. */
export function layerFamilies() {
  const names = new Set(full.layers.map(({ family }) => family));
  const families = [...names].filter((name) => ![CANNOT_RUN, OURS].includes(name));
  return new Map(
    families.map((name) => {
      const inCore = classesOf(core, name);
      const rest = classesOf(full, name).filter((each) => !inCore.includes(each));
      return [name, { core: name === 'Core' ? ['InputLayer', ...inCore] : inCore, full: rest }];
    }),
  );
}

export const activationsOf = ({ activations }) =>
  activations.flatMap((names) => names.split(' ')).sort(byName);

/** Each class's own refusal gives the reason. */
async function impossibleRows() {
  const byReason = new Map();
  for (const name of classesOf(full, CANNOT_RUN)) {
    const { message } = await loadLayer(name, {}, [[null, 1]]).catch((error) => error);
    const [, reason] = /this layer (.*); supply/.exec(message);
    byReason.set(reason, [...(byReason.get(reason) ?? []), name]);
  }
  return [...byReason].map(([reason, names]) => `| ${listed(names)} | It ${reason} |`);
}

function functionsIn(namespace) {
  const names = full.functions.flatMap((row) => row.names.split(' '));
  const own = names.filter((name) => name.startsWith(`${namespace}.`));
  return listed(own.map((name) => name.slice(namespace.length + 1)).sort(byName));
}

const operationRows = () =>
  Object.entries(NAMESPACES).map(([prefix, title]) => `| ${title} | ${functionsIn(prefix)} |`);

const proseOf = (page) => readFileSync(page, 'utf8').split(MARKER)[0] + MARKER;

export const currentOpsPage = () =>
  `${proseOf(OPS_PAGE)}\n\n## Ops on tensors\n\n${functionsIn('raw')}\n`;

/** The page as it should be: its own prose, then the lists. */
export async function currentPage() {
  const families = [...layerFamilies()].map(
    ([family, { core, full }]) => `| ${family} | ${listed(core)} | ${listed(full)} |`,
  );
  const common = activationsOf(core);
  const rare = activationsOf(full).filter((name) => !common.includes(name));
  return `${proseOf(PAGE)}

## Layers

| Family | In the core module | In the full module |
|---|---|---|
${families.join('\n')}

## Activations

Any layer can also be given as an activation.

| In the core module | In the full module |
|---|---|
| ${listed(common)} | ${listed(rare)} |

## Layers that cannot run

| Class | Why |
|---|---|
| A subclassed model or layer, without [its source](custom-layers.md) | Its logic is Python code that the file does not hold |
${(await impossibleRows()).join('\n')}

## Ops on tensors

These run as nodes of a model and inside [Lambda layers](lambda.md), in the full module. So do
[TensorFlow's graph ops](tensorflow-ops.md#ops-on-tensors), in a \`TensorFlowOpLayer\` or as \`tf.raw_ops\`.

| Namespace | Functions |
|---|---|
${operationRows().join('\n')}
`;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  writeFileSync(PAGE, await currentPage());
  writeFileSync(OPS_PAGE, currentOpsPage());
}
