import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { imageToTensor } from 'kerasm/image';
import { assertClose } from '../support/cases.js';

const fixture = JSON.parse(readFileSync(new URL('fixtures/images.json', import.meta.url), 'utf8'));
const image = { ...fixture.image, data: Buffer.from(fixture.image.base64, 'base64') };

for (const { options, shape, base64 } of fixture.cases) {
  test(`matches Keras with ${JSON.stringify(options)}`, async () => {
    const data = new Float32Array(Uint8Array.from(Buffer.from(base64, 'base64')).buffer);
    assertClose(await imageToTensor(image, options), { data, shape, dtype: 'float32' }, 1e-5);
  });
}

test('keeps the size and the exact bytes by default', async () => {
  const { data, shape } = await imageToTensor(image);
  assert.deepEqual(shape, [1, 9, 14, 3]);
  assert.deepEqual([...data], [...image.data.filter((_, at) => at % 4 < 3)]);
});

test('takes a photograph-sized image', async () => {
  const data = new Uint8Array(3000 * 2000 * 4).fill(200);
  const options = { width: 2, height: 1, channels: 1, interpolation: 'area' };
  const tensor = await imageToTensor({ data, width: 3000, height: 2000 }, options);
  assert.deepEqual(Array.from(tensor.data, Math.round), [200, 200]);
});

test('names a wrong option or image', async () => {
  const mistakes = [
    [image, { mode: 'imagenet' }, /mode must be one of raw, .* not imagenet/],
    [image, { mode: 'caffe', channels: 1 }, /With caffe, channels/],
    [image, { width: 0 }, /width/],
    [image, { size: 224 }, /not size/],
    [image, { width: 1e5, height: 1e5 }, /1 GiB/],
    [{ ...image, width: 15 }, {}, /15 x 9 pixels, but found 504/],
    [7, {}, /Expected a JPEG or PNG file, bytes as/],
  ];
  for (const [source, options, message] of mistakes) {
    await assert.rejects(imageToTensor(source, options), { name: 'KerasmError', message });
  }
});
