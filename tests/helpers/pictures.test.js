// Picture files and raw pixels. The expected values are keras.utils.load_img's, to the last bit.
import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { imageToTensor } from 'kerasm/image';
import { serve } from '../support/browser.js';
import { greyPng, pictures } from '../support/media.js';

const folder = mkdtempSync(join(tmpdir(), 'kerasm-pictures-'));
after(() => rmSync(folder, { recursive: true }));

for (const [name, { file, cases }] of Object.entries(pictures)) {
  test(`${name} has the pixels that Pillow gives`, async () => {
    for (const { options, expected } of cases) {
      assert.deepEqual(await imageToTensor(file, options), expected, JSON.stringify(options));
    }
  });
}

test('a file comes as a path, a URL, a Response, a Blob or bytes', async (t) => {
  const { file, cases } = pictures.JPEG;
  const path = join(folder, 'photo.png'); // The name does not matter.
  writeFileSync(path, file);
  const { url, close } = await serve(folder);
  t.after(close);
  const sources = [path, pathToFileURL(path), `${url}/photo.png`, new Response(file)];
  for (const source of [...sources, new Blob([file]), Uint8Array.from(file).buffer]) {
    assert.deepEqual(await imageToTensor(source, cases[0].options), cases[0].expected);
  }
});

test('raw pixels are grey, RGB or RGBA', async () => {
  const read = async (bytes, channels) => {
    const image = { data: Uint8Array.from(bytes), width: 2, height: 1 };
    return [...(await imageToTensor(image, { channels })).data];
  };
  assert.deepEqual(await read([7, 255], 1), [7, 255]);
  assert.deepEqual(await read([7, 255], 3), [7, 7, 7, 255, 255, 255]);
  assert.deepEqual(await read([1, 2, 3, 4, 5, 6], 4), [1, 2, 3, 255, 4, 5, 6, 255]);
  assert.deepEqual(await read([1, 2, 3, 4, 5, 6], 1), await read([1, 2, 3, 0, 4, 5, 6, 0], 1));
  await assert.rejects(read([1, 2, 3, 4], 3), { code: 'bad-input' });
});

for (const name of ['JPEG', 'JPEG progressive', 'PNG RGB']) {
  const { file, cases } = pictures[name];

  test(`${name} is refused wherever it is cut off`, async () => {
    for (let length = 0; length < file.length; length += 13) {
      await assert.rejects(imageToTensor(file.subarray(0, length)), { code: 'bad-input' });
    }
  });

  test(`${name} with a wrong byte gives pixels or a KerasmError, and spoils no other`, async () => {
    for (let at = 0; at < file.length; at += 5) {
      const result = await imageToTensor(file.with(at, file[at] ^ 0x51), { upright: true }).catch(
        (e) => e,
      );
      assert(result.data || result.name === 'KerasmError', `${at}: ${result}`);
    }
    assert.deepEqual(await imageToTensor(file, cases[0].options), cases[0].expected);
  });
}

test('a picture or file past the limit is refused before it is read', async () => {
  const jpeg = Buffer.from(pictures.JPEG.file);
  jpeg.writeUint32BE(0xea60ea60, jpeg.indexOf('ffc0', 0, 'hex') + 5);
  const sparse = join(folder, 'large.png');
  writeFileSync(sparse, '');
  truncateSync(sparse, 2 ** 30 + 1);
  for (const source of [jpeg, greyPng([[0]], [60_000, 60_000]), sparse]) {
    await assert.rejects(imageToTensor(source), { code: 'limit', message: /1 GiB/ });
  }
});

test('names what is wrong with a file', async () => {
  const mistakes = [
    [join(folder, 'none.jpg'), /Cannot read .*none\.jpg/],
    [Buffer.from('GIF89a'), /not a JPEG or PNG/],
    [greyPng([Buffer.alloc(1 << 24)], [2, 2]), /PNG file is damaged/],
    [greyPng([[1, 2]], [2, 2]), /PNG file is damaged/],
  ];
  for (const [source, message] of mistakes) {
    await assert.rejects(imageToTensor(source), { name: 'KerasmError', message });
  }
});
