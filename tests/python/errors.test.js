// What is refused, and how it is said.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { refusal, values } from '../graph/support.js';
import { fromSource, HEAD, withCall } from './support.js';

for (const [what, body, code, ...patterns] of [
  [
    'an unknown function',
    'return tf.math.lgamma2(x)',
    'unsupported',
    /lgamma2/,
    /Mine\.call \(text:7\)/,
  ],
  ['a missing library', 'import cv2\nreturn cv2.blur(x)', 'unsupported', /cv2\.blur/],
  ['a name that is not defined', 'return x + y', 'unsupported', /"y".*not defined/],
  ['a raised exception', 'raise ValueError(f"rank {len(x.shape)}")', 'bad-config', /rank 2/],
  ['a failed assertion', 'assert x.shape[-1] == 3, "three"', 'bad-config', /three/],
  ['an if on data', 'if x[0, 0] > 0:\n    return x\nreturn -x', 'unsupported', /cond/],
  ['reading a file', 'return x * float(open("/etc/hostname").read())', 'unsupported', /open/],
  ['eval', 'return eval("x")', 'unsupported', /eval/],
  ['an endless loop', 'while True:\n    pass', 'limit', /steps/],
  [
    'an endless loop that is caught',
    'while True:\n    try:\n        while True: pass\n    except:\n        pass',
    'limit',
    /steps/,
  ],
  ['endless recursion', 'return self.call(x)', 'limit', /deep/],
  ['a huge list', 'return x * len([0] * 10**10)', 'limit'],
  ['a huge text', 'return x * len("ab" * 10**10)', 'limit'],
  ['a text that doubles', 's = "a"\nwhile True:\n    s += s', 'limit'],
  ['a huge array', 'return x + np.zeros((10**5, 10**5))', 'limit'],
  ['a huge power', 'return x * 10**10**10', 'unsupported', /integers past/],
  ['an endless graph', 'while True:\n    x = x + 1', 'limit'],
  [
    'a tensor that leaves its branch',
    'kept = []\ndef side():\n    kept.append(x * 2)\n    return x\ntf.cond(x[0, 0] > 0, side, side)\nreturn kept[0]',
    'unsupported',
    /outside/,
  ],
]) {
  test(`${what} is refused`, () => assert.rejects(withCall(body), refusal(code, ...patterns)));
}

test('an error has the file, the line and the chain of calls', async () => {
  const python = [
    new File([`${HEAD}from blocks import Outer\n`], 'main.py'),
    new File(
      [
        `${HEAD}def helper(x):
    return tf.no_such_op(x)
class Inner(layers.Layer):
    def call(self, x):
        return helper(x) + 1
class Outer(layers.Layer):
    def __init__(self):
        super().__init__()
        self.inner = Inner()
    def call(self, x):
        return self.inner(x)
`,
      ],
      'blocks.py',
    ),
  ];
  await assert.rejects(
    fromSource(python, 'keras.Sequential([keras.Input((2,)), Outer()])'),
    (error) => {
      assert.match(error.message, /tf\.no_such_op.*blocks\.py:6/);
      assert.match(
        error.message,
        /Inner\.call \(blocks\.py:9\)\n +at Outer\.call \(blocks\.py:15\)/,
      );
      return true;
    },
  );
});

test('what the model does not need may be anything', async () => {
  const python = `${HEAD}import matplotlib.pyplot as plt, missing
data = missing.download("https://example.invalid")
while True:
    plt.show()
!pip install more
class Mine(layers.Layer):
    def call(self, x):
        print("shape", x.shape)
        return x * FACTOR
    def train_step(self, batch):
        return missing.step(batch)
FACTOR = 3
`;
  const model = await fromSource(python, 'keras.Sequential([keras.Input((2,)), Mine()])');
  assert.deepEqual(values(model.predict([[1, 2]])), [3, 6]);
});

test('a failure at one shape leaves the model usable at others', async () => {
  const model = await withCall('assert x.shape[1] != 3, "not three"\nreturn x * 2', '(None,)');
  assert.throws(() => model.predict([[1, 2, 3]]), refusal('bad-config', /not three/));
  assert.deepEqual(values(model.predict([[1, 2]])), [2, 4]);
});

test('sampling draws anew for each prediction, from a seeded stream', async () => {
  const draw = async (seed) => {
    const model = await withCall(
      `return x + tf.random.normal(tf.shape(x), seed=${seed})`,
      '(2000,)',
    );
    const zeros = new Float32Array(2000);
    return [0, 1].map(() => values(model.predict(zeros)));
  };
  const [first, second] = await draw(1);
  assert.notDeepEqual(first, second);
  assert.deepEqual(await draw(1), [first, second]);
  assert.notDeepEqual((await draw(2))[0], first);
  const variance = first.reduce((sum, value) => sum + value ** 2, 0) / first.length;
  assert(Math.abs(variance - 1) < 0.1, `the variance is ${variance}`);
});
