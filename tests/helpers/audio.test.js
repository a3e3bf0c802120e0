// The expected values are tf.audio.decode_wav's or, where that does not reach, SciPy's.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { audioToTensor } from 'kerasm/audio';
import { assertClose } from '../support/cases.js';
import { monoWav, sounds } from '../support/media.js';

for (const [name, { file, cases }] of Object.entries(sounds)) {
  for (const { options, expected } of cases) {
    test(`WAV, ${name}, with ${JSON.stringify(options)}`, async () => {
      const { sampleRate, ...tensor } = await audioToTensor(file, options);
      if (options.sampleRate) assertClose(tensor, expected, 1e-6);
      else assert.deepEqual(tensor, expected);
      assert.equal(sampleRate, options.sampleRate ?? 8000);
    });
  }
}

test('takes bare samples, and an AudioBuffer', async () => {
  const channels = [Float32Array.of(0.5, -1), Float32Array.of(0.25, 0)];
  const buffer = { sampleRate: 8000, numberOfChannels: 2, getChannelData: (at) => channels[at] };
  assert.deepEqual([...(await audioToTensor(buffer, { channels: 2 })).data], [0.5, 0.25, -1, 0]);
  const bare = { data: channels[0], sampleRate: 8000 };
  assert.deepEqual([...(await audioToTensor(bare, { length: 3 })).data], [0.5, -1, 0]);
});

test('a file is refused wherever it is cut off', async () => {
  const { file } = sounds['extensible, 24 bits'];
  for (let length = 0; length < file.length; length++) {
    await assert.rejects(audioToTensor(file.subarray(0, length)), { code: 'bad-input' });
  }
});

test('names a wrong option or sound', async () => {
  const wav = monoWav([0, 0.5], 8000);
  const mistakes = [
    [wav, { rate: 16000 }, 'bad-argument', /not rate/],
    [wav, { sampleRate: 0.5 }, 'bad-argument', /sampleRate/],
    [wav, { length: 2 ** 29 }, 'limit', /1 GiB/],
    [monoWav(Array(1000).fill(0), 1), { sampleRate: 384_000 }, 'limit', /1 GiB/],
    [monoWav([0], 2 ** 31 - 1), { sampleRate: 16000 }, 'limit', /Rates up to/],
    [wav.with(20, 85), {}, 'unsupported', /encoding 85/],
    [wav.with(22, 0), {}, 'bad-input', /damaged/],
    [Buffer.from('ID3'), {}, 'bad-input', /not a WAV/],
    [{ data: [0], sampleRate: 8000 }, {}, 'bad-input', /Float32Array/],
  ];
  for (const [source, options, code, message] of mistakes) {
    await assert.rejects(audioToTensor(source, options), { code, message });
  }
});
