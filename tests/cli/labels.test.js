// --top, --labels and --id.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, echoModel, file, outputOf, predicted } from './support.js';

const three = echoModel('three.json', { shape: [3] });
const SCORES = '[[0.25, 0.5, 0.125]]';
const csvOf = (args, input) => outputOf(['predict', ...args, '--to', 'csv'], input);

test('--top gives the best classes and their scores', () => {
  assert.deepEqual(predicted([three, '--top', '2'], SCORES), [
    { class: [1, 0], score: [0.5, 0.25] },
  ]);
});

const LABEL_FILES = {
  'lines.txt': 'cat, tabby\nchien é\n7\n',
  'windows.txt': Buffer.from('\ufeffcat, tabby \r\nchien é\r\n7\r\n\r\n', 'utf16le'),
  'numbered.txt': '0 cat, tabby\n1 chien é\n2 7',
  'list.json': '["cat, tabby", "chien é", 7]',
  'class-indices.json': '{"chien é": 1, "7": 2, "cat, tabby": 0}',
  'quoted-indices.json': '{"chien é": "1", "7": "2", "cat, tabby": "0"}',
  'imagenet.json': '{"0": ["n1", "cat, tabby"], "1": ["n2", "chien é"], "2": ["n3", "7"]}',
  'column.csv': '"cat, tabby"\nchien é\n7\n',
  'wide.csv': 'index,mid,display_name\n0,/m/1,"cat, tabby"\n1,/m/2,chien é\n2,/m/3,7\n',
  'row.csv': '"cat, tabby",chien é,7\n',
  'indexed.csv': 'Classes\nname;index\n7;2\ncat, tabby;0\nchien é;1\n',
};

for (const [name, content] of Object.entries(LABEL_FILES)) {
  test(`--labels reads ${name}`, () => {
    const [{ label }] = predicted([three, '--labels', file(name, content)], SCORES);
    assert.deepEqual(label, ['chien é', 'cat, tabby', '7']);
  });
}

test('a quote that is never closed is part of a label', () => {
  const labels = file('inches.txt', 'a\n5" pipe,"long\nc');
  const [{ label }] = predicted([three, '--labels', labels, '--top', '1'], SCORES);
  assert.deepEqual(label, ['5" pipe,"long']);
});

test('one probability is that of the second of two classes', () => {
  const args = [echoModel('one.json', { shape: [1] }), '--labels', file('two.txt', 'no\nyes')];
  assert.equal(csvOf([...args, '--top', '1'], '0.25\n0.875'), 'label,score\nno,0.75\nyes,0.875\n');
  assertFails(['predict', ...args], /no probability/, { input: '3' });
});

test('labels and IDs stay text', () => {
  const labels = file('odd.txt', 'a\n=1+1\x1b[2J\nc');
  const args = [three, '--labels', labels, '--top', '1', '--id', '@key'];
  const input = '@key,a,b,c\n+cmd\u202e,0,1,0';
  assert.equal(csvOf(args, input), "'@key,label,score\n'+cmd\\u202e,'=1+1\\u001b[2J,1\n");
  assert.match(outputOf(['predict', ...args], input), /"\+cmd\\u202e".*\\u001b/);
});

test('labels that do not fit are refused', () => {
  const mistakes = [
    ['header.csv', 'name\na\nb\nc', /4 labels, from "name" to "c", but the model has 3/],
    ['gap.json', '{"a": 0, "b": 1, "c": 3}', /numbered from 0/],
    ['cut.json', '["a", "b"', /not valid JSON/],
    ['old.txt', Buffer.from('a\nb\né', 'latin1'), /--encoding/],
  ];
  for (const [name, content, message] of mistakes) {
    assertFails(['predict', three, '--labels', file(name, content)], message, { input: SCORES });
  }
  const grid = echoModel('grid.json', { shape: [2, 2] });
  assertFails(['predict', grid, '--top', '1'], /not a score for each class/, { input: '1,2,3,4' });
  assertFails(['predict', three, '--top', '1', '-o', 'a.npy'], /JSON or CSV/, { code: 2 });
});

const WITH_IDS = [
  ['a named column', 'key', 'Sales\n\na;Key;b;c\n1,5;007;2;3\n4;x y;5;6', 'Key'],
  ['a number', '1', '007,1.5,2,3\nx y,4,5,6', 'id'],
  ["pandas's index", '1', ',a,b,c\n007,1.5,2,3\nx y,4,5,6', 'id'],
  [
    'a key of JSON Lines',
    'key',
    '{"key": "007", "x": [1.5, 2, 3]}\n{"x": [4, 5, 6], "key": "x y"}',
    'key',
  ],
  ['a list in JSON', 'key', '{"key": ["007", "x y"], "x": [[1.5, 2, 3], [4, 5, 6]]}', 'key'],
];

for (const [what, id, input, name] of WITH_IDS) {
  test(`--id carries ${what} through`, () => {
    assert.deepEqual(predicted([three, '--id', id, '-b', '1'], input), [
      { [name]: '007', x_1: [1.5, 2, 3] },
      { [name]: 'x y', x_1: [4, 5, 6] },
    ]);
  });
}

test('--id goes with --columns, rows of any length and long numbers, and names a missing column', () => {
  const table = 'key,a,b,c,target\n12345678901234567890123,1,2,3,0';
  assert.match(
    csvOf([three, '--id', 'key', '-c', '2-4'], table),
    /\n12345678901234567890123,1,2,3\n/,
  );
  const any = echoModel('any.json', { shape: [null] });
  assert.deepEqual(predicted([any, '--id', '1'], '8,1,2\n9,3'), [
    { id: '8', x_1: [1, 2] },
    { id: '9', x_1: [3] },
  ]);
  assertFails(['predict', three, '--id', 'name'], /no column "name"/, { input: table });
  assertFails(['predict', three, '--id', 'name'], /the key "name"/, { input: '{"x": [1, 2, 3]}' });
});
