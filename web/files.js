import { button, element } from './dom.js';

/** @param {File} file */
export const baseName = ({ name }) => name.slice(name.lastIndexOf('/') + 1);

/** @param {File} file @param {string} name */
export const renamed = (file, name) => new File([file], name, { type: file.type });

/** @param {File} file */
export function mediumOf({ name, type }) {
  if (type.startsWith('image/') || /\.(png|jpe?g|gif|webp|bmp)$/i.test(name)) return 'Image';
  return type.startsWith('audio/') || /\.(wav|mp3|ogg|flac|m4a)$/i.test(name) ? 'Sound' : undefined;
}

/** Unlike `file.text()`, this heeds a UTF-16 byte order mark. @param {Blob} file @returns {Promise<string>} */
export const textOf = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result));
    reader.onerror = () => reject(reader.error);
    reader.readAsText(file);
  });

/**
 * The files under a dropped entry, each named by its path.
 * @param {FileSystemEntry} entry
 * @returns {Promise<File[]>}
 */
async function filesUnder(entry) {
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((...settle) =>
      /** @type {FileSystemFileEntry} */ (entry).file(...settle),
    );
    return [renamed(file, entry.fullPath.slice(1))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const files = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((...settle) => reader.readEntries(...settle));
    if (!batch.length) return files;
    for (const child of batch) files.push(...(await filesUnder(child)));
  }
}

/** @param {DataTransfer} transfer */
async function droppedFiles(transfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.length) return [...transfer.files];
  return (await Promise.all(entries.map(filesUnder))).flat();
}

/**
 * Takes files and folders that are dropped anywhere on the page.
 * @param {(files: File[]) => void} take
 * @param {(error: unknown) => void} fail
 */
export function acceptDrops(take, fail) {
  const { classList } = document.body;
  // The overlay takes the drop, which would be lost on an element that was redrawn meanwhile.
  const welcome = (/** @type {DragEvent} */ event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    classList.add('dropping');
  };
  document.addEventListener('dragenter', welcome);
  document.addEventListener('dragover', welcome);
  document.addEventListener('dragleave', (event) => {
    if (!event.relatedTarget) classList.remove('dropping');
  });
  document.addEventListener('drop', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    classList.remove('dropping');
    droppedFiles(event.dataTransfer).then(take, fail);
  });
}

/**
 * Takes what is chosen in a hidden file input, named as a drop would name it.
 * @param {HTMLElement} element
 * @param {(files: File[]) => void} take
 * @returns {() => void} Opens the chooser.
 */
export function acceptChoices(element, take) {
  const input = /** @type {HTMLInputElement} */ (element);
  input.onchange = () => {
    const files = [...(input.files ?? [])];
    if (files.length)
      take(files.map((file) => renamed(file, file.webkitRelativePath || file.name)));
    input.value = '';
  };
  return () => input.click();
}

/** @param {string} label @param {string} accept @param {(file: File) => void} take */
export function fileButton(label, accept, take) {
  const input = element('input', { type: 'file', accept, hidden: true });
  const choose = acceptChoices(input, ([file]) => take(file));
  return element('span', {}, button(label, choose), input);
}
