// `loadModel` reads the model in a zip. This finds what lies beside it, such as class names.
import { BlobReader, BlobWriter, ZipReader } from '@zip.js/zip.js/lib/zip-core-custom.js';

/** Members are only read, never written to a disk, so odd paths and headers do no harm. */
const OPTIONS = /** @type {const} */ ({
  strictness: 'tolerant',
  checkCrc32: true,
  useWebWorkers: false,
});

/**
 * The members that are wanted and can be read, up to `budget` bytes in all. The library reads only
 * the directory and those members, and stops at one that inflates past its stated size.
 * @param {File} zip
 * @param {(path: string) => boolean} isWanted
 * @param {number} budget
 */
export async function membersOf(zip, isWanted, budget) {
  const reader = new ZipReader(new BlobReader(zip), OPTIONS);
  const members = [];
  let room = budget;
  // What is wrong with a damaged zip is for `loadModel` to say.
  for (const entry of await reader.getEntries().catch(() => [])) {
    const size = Math.max(entry.uncompressedSize, entry.compressedSize);
    if (entry.directory || !isWanted(entry.filename) || size > room) continue;
    room -= size;
    const content = await entry.getData(new BlobWriter()).catch(() => undefined);
    if (content) members.push(new File([content], `${zip.name}/${entry.filename}`));
  }
  return members;
}
