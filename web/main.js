// Joins the page's buttons to what they do.
import { byId } from './dom.js';
import { acceptChoices, acceptDrops } from './files.js';
import { Opener } from './opening/opener.js';
import { showError } from './opening/status.js';

const opener = new Opener();

/** @param {File[]} files */
const take = (files) => opener.take(files).catch(showError);

function openExample() {
  // The pad works without its samples, so only the model's own failure is worth reporting.
  const examples = fetch('models/digits.json')
    .then((response) => response.json())
    .then((/** @type {{pixels: number[]}[]} */ rows) =>
      [3, 7, 2, 8, 5, 0, 4, 9, 1, 6].map((digit) => rows[digit].pixels),
    )
    .catch(() => []);
  opener.openExample(new URL('models/digits.keras', location.href).href, examples);
}

async function copySnippet() {
  getSelection()?.selectAllChildren(byId('snippet'));
  try {
    await navigator.clipboard.writeText(byId('snippet').textContent);
    byId('copied').textContent = 'Copied.';
  } catch {
    byId('copied').textContent = 'It is selected: copy it with the keyboard or the menu.';
  }
}

byId('open-files').onclick = byId('add-files').onclick = acceptChoices(byId('files'), take);
byId('open-folder').onclick = byId('add-folder').onclick = acceptChoices(byId('folder'), take);
byId('open-example').onclick = openExample;
byId('give-up').onclick = () => opener.giveUp();
byId('copy').onclick = copySnippet;
byId('zoom').onclick = () => /** @type {HTMLDialogElement} */ (byId('zoom')).close();
acceptDrops(take, showError);
openExample();
