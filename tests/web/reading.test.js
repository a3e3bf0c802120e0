// Class names and rows of numbers, as people save, type and paste them.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { parseLabels } from '../../js/text/labels.js';
import { parseRows } from '../../web/inputs/rows.js';
import { membersOf } from '../../web/opening/zip.js';
import { zip } from '../support/zip.js';

const LABELS = {
  lines: 'cat\r\nbig dog \r\n\r\nfox\r\n',
  'numbered lines': '0 cat\n1 big dog\n2 fox',
  'lines from 1': '1. cat\n2. big dog\n3. fox',
  'numbers last': 'fox: 2\ncat: 0\nbig dog: 1',
  'one line': 'cat, big dog, fox',
  synsets: 'n01440764 cat\nn01443537 big dog\nn01484850 fox',
  list: '["cat", "big dog", "fox"]',
  'fenced list': '```json\n// Classes\n["cat", "big dog", "fox"]\n```',
  "Excel's column": 'sep=,\r\ncat\r\n"big dog"\r\nfox',
  'Python list': "class_names = ['cat', 'big dog', 'fox']",
  'NumPy array': "array(['cat', 'big dog', 'fox'], dtype='<U7')",
  class_indices: "{'big dog': 1, 'cat': 0, 'fox': 2}",
  'names by number': '{"2": "fox", "0": "cat", "1": "big dog"}',
  "ImageNet's index": '{"0": ["n1", "cat"], "1": ["n2", "big dog"], "2": ["n3", "fox"]}',
  "Teachable Machine's metadata":
    '{"modelName": "m", "imageSize": 224, "labels": ["cat", "big dog", "fox"]}',
  'label map':
    'item {\n id: 1\n name: "cat"\n}\nitem { id: 2 name: "big dog" } item { id: 3 name: "fox" }',
  table: 'Classes\nname;index\nfox;2\ncat;0\nbig dog;1\n;\n',
  'loose heading': 'no,code,species name\n0.0,c,cat\n1.0,d,big dog\n2.0,f,fox',
  'loose key': '{"size": 9, "target_labels_space": ["cat", "big dog", "fox"]}',
  'wide table': 'index,mid,display_name\n0,/m/1,cat\n1,/m/2,"big dog"\n2,/m/3,fox',
};

for (const [form, text] of Object.entries(LABELS)) {
  test(`class names as ${form}`, () =>
    assert.deepEqual(parseLabels(text), ['cat', 'big dog', 'fox']));
}

test('numbers, commas and brackets that belong to a name stay in it', () => {
  for (const names of [
    ['10 rupees', '20 rupees', '50 rupees'],
    ['Class 1', 'Class 2'],
    ['0', '1', '2'],
    ['10:00', '11:00'],
    ['tench, Tinca tinca', 'goldfish, Carassius auratus'],
    ['[UNK]', 'cat (house)'],
    ['label', 'name', 'class'],
  ]) {
    assert.deepEqual(parseLabels(names.join('\n')), names);
  }
  assert.deepEqual(parseLabels('{"10": 1, "5": 0}'), ['5', '10']);
});

test('other JSON holds no names, and broken lists say so', () => {
  assert.deepEqual(parseLabels('{"keras_version": "3.5.0", "date_saved": "2024"}'), []);
  assert.throws(() => parseLabels('["cat", "dog"'), /not valid JSON/);
  assert.throws(() => parseLabels('{"a": 0, "b": 0}'), /same number/);
  assert.throws(() => parseLabels('caf\ufffd'), /UTF-8/);
});

test('numbers that could shift the names are refused', () => {
  for (const [text, missing] of [
    ['{"cat": 1, "dog": 2}', 0],
    ["{1: 'cat', 2: 'dog'}", 0],
    ['id,name\n1,cat\n2,dog', 0],
    ['0 cat\n2 fox', 1],
    ['item { id: 1 name: "cat" } item { id: 3 name: "fox" }', 2],
  ]) {
    assert.throws(() => parseLabels(text), new RegExp(`no name has the number ${missing}`));
  }
});

const PAIRS = { name: 'x', shape: [null, 2], dtype: 'float32' };

for (const text of [
  '1.5, 2\n3, -4',
  '1.5,2,3,-4',
  '1.5 2\r\n\r\n3 -4\r\n',
  'a\tb\n1.5\t2\n3\t-4',
  'Sales\n\na;b\n1,5;2\n3;−4\n;',
  '[[ 1.5  2. ]\n [ 3.  -4. ]]',
  'array([[1.5, 2.], [3., -4.]], dtype=float32)',
]) {
  test(`two rows from ${JSON.stringify(text)}`, () => {
    assert.deepEqual(parseRows(text, PAIRS), {
      data: Float64Array.of(1.5, 2, 3, -4),
      shape: [2, 2],
    });
  });
}

test('lines are the steps of a sequence, or sequences', () => {
  const shapeOf = (text, ...shape) => parseRows(text, { ...PAIRS, shape }).shape;
  assert.deepEqual(shapeOf('1 2\n3 4\n5 6', null, null, 2), [1, 3, 2]);
  assert.deepEqual(shapeOf('1 2 3\n4 5 6', null, null), [2, 3]);
});

test('rows that do not fit say where', () => {
  assert.throws(() => parseRows('1, 2\n3\n4, 5, 6', PAIRS), /Line 2 has 1 value/);
  assert.throws(() => parseRows('1, 2, 3', PAIRS), /a multiple of 2 values\. It has 3/);
  assert.throws(
    () => parseRows('1;2\n1,234;5', PAIRS),
    /Line 2: "1,234" may be a fraction or thousands/,
  );
  assert.throws(() => parseRows('1,2\n,4', PAIRS), /Line 2: A value is missing/);
});

test("a zip's members are read only up to their stated size and the budget", async () => {
  const members = { small: 'a', large: 'b'.repeat(99), lying: 'c'.repeat(99), unwanted: 'd' };
  const bytes = zip(members, { deflate: true, claims: { lying: { size: 9 } } });
  const found = await membersOf(new File([bytes], 'z'), (path) => path !== 'unwanted', 50);
  assert.deepEqual(await Promise.all(found.map((member) => member.text())), ['a']);
  assert.deepEqual(await membersOf(new File([bytes.subarray(0, -30)], 'z'), () => true, 50), []);
});

test('a large member of a zip is passed over unread', async () => {
  const bytes = zip({ model: Buffer.alloc(1 << 22), labels: 'cat' }, { zip64: true });
  const file = new File([bytes], 'z');
  let bytesRead = 0;
  file.slice = (...range) => {
    const part = File.prototype.slice.apply(file, range);
    bytesRead += part.size;
    return part;
  };
  const [found] = await membersOf(file, () => true, 50);
  assert.equal(await found.text(), 'cat');
  assert(bytesRead > 0 && bytesRead < 1 << 18, `${bytesRead} bytes were read`);
});
