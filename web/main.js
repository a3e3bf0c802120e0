// Opens models. The one on show stays until the next has loaded.
import { byId } from './dom.js';
import { acceptChoices, acceptDrops } from './files.js';
import { formatBytes, formatTime, messageOf, plural } from './format.js';
import { Remote } from './remote.js';
import { isPython, SourceForm } from './source.js';
import { Workbench } from './workbench.js';

const progress = /** @type {HTMLProgressElement} */ (byId('progress'));
/** @type {Workbench | undefined} */
let workbench;
/** @type {Remote | undefined} */
let loading;
let status = 'No model is open.';
/** The model that was last given, whether or not it loaded. @type {File[]} */
let modelFiles = [];
const sourceForm = new SourceForm(openWithSource);

/** @param {unknown} error */
function showError(error) {
  byId('error').textContent = messageOf(error);
  byId('error').scrollIntoView({ block: 'nearest' });
}

/** @param {string} label @param {{loaded: number, total?: number | null}} bytes */
function showProgress(label, { loaded, total }) {
  const amount = `${formatBytes(loaded)}${total ? ` of ${formatBytes(total)}` : ''}`;
  byId('status').textContent = `Loading ${label}… ${loaded ? amount : ''}`;
  progress.hidden = false;
  if (total) progress.value = loaded / total;
  else progress.removeAttribute('value');
}

/** @param {string} label @param {string | File[]} source @param {Promise<number[][]>} [examples] */
async function open(label, source, examples) {
  loading?.close();
  const remote = new Remote((bytes) => showProgress(label, bytes));
  loading = remote;
  byId('error').textContent = '';
  showProgress(label, { loaded: 0 });
  let failure = '';
  try {
    const pictures = (await examples) ?? [];
    const model = await remote.call('load', source, sourceForm.options);
    workbench?.close();
    workbench = new Workbench(remote, model, pictures);
    const size = `${plural(model.layerCount, 'layer')}, ${plural(model.parameters, 'parameter')}`;
    status = `${label}: ${size}, loaded in ${formatTime(model.loadMs)}.`;
  } catch (error) {
    remote.close();
    failure = messageOf(error);
    showError(`Cannot open ${label}. ${failure}`);
  }
  sourceForm.show(failure);
  loading = undefined;
  progress.hidden = true;
  byId('status').textContent = status;
}

function openWithSource() {
  if (!modelFiles.length) {
    sourceForm.show('');
    byId('status').textContent = 'Now drop or open the model.';
    return;
  }
  const names = [...new Set(modelFiles.map(({ name }) => name.split('/')[0]))];
  open(names.length > 2 ? plural(modelFiles.length, 'file') : names.join(' and '), modelFiles);
}

/** @param {File[]} files */
function openFiles(files) {
  if (!files.length) return showError('That folder is empty.');
  const [first] = files;
  if (files.length === 1 && first.type.startsWith('image/')) {
    if (!workbench?.takeImage(first)) showError('That is an image, and no input here takes one.');
    return;
  }
  const others = files.filter((file) => !isPython(file));
  if (others.length) {
    // Source that came before any model was meant for this one.
    if (modelFiles.length) sourceForm.clear();
    modelFiles = others;
  }
  sourceForm.add(files.filter(isPython));
  openWithSource();
}

function openExample() {
  modelFiles = [];
  sourceForm.clear();
  // The pad works without its samples, so only the model's own failure is worth reporting.
  const examples = fetch('models/digits.json')
    .then((response) => response.json())
    .then((/** @type {{pixels: number[]}[]} */ rows) =>
      [3, 7, 2, 8, 5, 0, 4, 9, 1, 6].map((digit) => rows[digit].pixels),
    )
    .catch(() => []);
  open('digits.keras', new URL('models/digits.keras', location.href).href, examples);
}

byId('open-files').onclick = acceptChoices(byId('files'), openFiles);
byId('open-folder').onclick = acceptChoices(byId('folder'), openFiles);
byId('open-example').onclick = openExample;
acceptDrops(openFiles, showError);
openExample();
