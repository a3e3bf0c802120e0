// `loadModel` reads the model in a zip. This finds what lies beside it, such as class names.

const END_MARK = 0x06054b50;
const ENTRY_MARK = 0x02014b50;
/** The closing record, with the longest comment that it may have. */
const LONGEST_END = 22 + 0xffff;
const DEFLATED = 8;

/** @param {Blob} file @param {number} start @param {number} length */
const viewOf = async (file, start, length) =>
  new DataView(await file.slice(start, start + length).arrayBuffer());

/** What a zip's directory lists, or nothing if that is not found. @param {Blob} zip */
async function entriesOf(zip) {
  const tail = await viewOf(zip, Math.max(zip.size - LONGEST_END, 0), LONGEST_END);
  let end = tail.byteLength - 22;
  while (end >= 0 && tail.getUint32(end, true) !== END_MARK) end--;
  if (end < 0) return [];
  const list = await viewOf(zip, tail.getUint32(end + 16, true), tail.getUint32(end + 12, true));
  const entries = [];
  for (let at = 0; at + 46 <= list.byteLength && list.getUint32(at, true) === ENTRY_MARK; ) {
    const [method, name, extra, comment] = [10, 28, 30, 32].map((field) =>
      list.getUint16(at + field, true),
    );
    const [stored, size, offset] = [20, 24, 42].map((field) => list.getUint32(at + field, true));
    const path = new TextDecoder().decode(list.buffer.slice(at + 46, at + 46 + name));
    entries.push({ path, method, stored, size, offset });
    at += 46 + name + extra + comment;
  }
  return entries;
}

/** @param {Blob} zip @param {Awaited<ReturnType<typeof entriesOf>>[number]} entry */
async function contentOf(zip, { method, stored, size, offset }) {
  const header = await viewOf(zip, offset, 30);
  const start = offset + 30 + header.getUint16(26, true) + header.getUint16(28, true);
  const content = zip.slice(start, start + stored);
  if (method !== DEFLATED) return content;
  let room = size;
  const bounded = new TransformStream({
    transform(piece, output) {
      room -= piece.length;
      if (room < 0) throw new RangeError('It is larger than the zip says.');
      output.enqueue(piece);
    },
  });
  const inflated = content.stream().pipeThrough(new DecompressionStream('deflate-raw'));
  return new Response(inflated.pipeThrough(bounded)).blob();
}

/**
 * The members that are wanted and can be read, up to `budget` bytes in all.
 * @param {File} zip
 * @param {(path: string) => boolean} isWanted
 * @param {number} budget
 */
export async function membersOf(zip, isWanted, budget) {
  const members = [];
  let room = budget;
  for (const entry of await entriesOf(zip)) {
    const size = Math.max(entry.size, entry.stored);
    if (!isWanted(entry.path) || size > room) continue;
    room -= size;
    const content = await contentOf(zip, entry).catch(() => undefined);
    if (content) members.push(new File([content], `${zip.name}/${entry.path}`));
  }
  return members;
}
