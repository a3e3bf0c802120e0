import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertFails, echoModel, file, outputOf, predicted } from './support.js';

const three = echoModel('three.json', { shape: [3] });
const one = echoModel('one.json', { shape: [] });
const text = echoModel('text.json', { name: 'review', shape: [], dtype: 'string' });
const mixed = echoModel(
  'mixed.json',
  { name: 'city', shape: [], dtype: 'string' },
  { name: 'size', shape: [2] },
);
const texts = echoModel('texts.json', { shape: [2], dtype: 'string' });
const ROWS = [
  [1.5, -2, 1234.25],
  [0, 0.125, 7],
];

const SAME_TABLE = {
  clean: ['1.5,-2,1234.25\n0,0.125,7\n'],
  'a BOM, CRLF and no last line end': ['\ufeff1.5,-2,1234.25\r\n0,0.125,7'],
  'semicolons and decimal commas': ['1,5;-2;1.234,25\n0;0,125;7\n'],
  'quoted decimal commas': ['"1,5",-2,"1234,25"\n0,"0,125",7\n'],
  'grouped thousands and padding': [' 1.5 ,−2,"1,234.25"\n0,1.25E-01,+7\n'],
  'padding around quotes': ['"1.5" , -2, "1,234.25"\n0, 0.125, 7\n'],
  "an account's negatives": ['1.5,(2),1234.25\n0,0.125,7\n'],
  'a minus behind, and full-width digits': ['１．５,2-,1234.25\n０,0.125,7\n'],
  'UTF-16 and tabs': [
    Buffer.from('\ufeffa\tb\tc\r\n1.5\t-2\t1234.25\r\n0\t0.125\t7\r\n', 'utf16le'),
  ],
  'a title, a header and empty rows': [
    'Sizes, 2024;;\n;;\na;b;c\n1,5;-2;1234,25\n\n;;\n0;0,125;7\n\n',
  ],
  'a declared delimiter': ['sep=|\n1.5|-2|1234.25\n0|0.125|7\n'],
  'empty margins': [',1.5,-2,1234.25,,\n,0,0.125,7,,\n'],
  "pandas's index and numbered header": [',0,1,2\n0,1.5,-2,1234.25\n1,0,0.125,7\n'],
  "numpy.savetxt's spaces": ['1.5e+00 -2e+00 1.23425e+03\n0 0.125 7\n'],
  'columns by name and number': ['id,c,a,b\nk,1234.25,1.5,-2\nl,7,0,0.125\n', '--columns', '3-4,c'],
  'a numbered header': ['0,1,2\n1.5,-2,1234.25\n0,0.125,7\n', '--header'],
};

for (const [name, [content, ...options]] of Object.entries(SAME_TABLE)) {
  test(`reads a table with ${name}`, () => {
    assert.deepEqual(predicted([three, ...options], content), ROWS);
  });
}

const FAULTS = [
  [three, '1;2;1.234\n', /line 1, column 3: "1.234" may be .* --decimal/],
  [three, '1,5;2;3\n1.5;2;3\n', /line 2, column 1: "1.5" lacks the file's decimal comma/],
  [three, '0,1,2\n3,4,5\n', /may be a header or data/],
  [three, '1,2,n/a\n3,4,5\n', /line 1, column 3: expected a number, but found "n\/a"/],
  [three, 'a,b,c\n1,,3\n', /line 2, column 2: .* an empty cell/],
  [three, '1,2\n3,4,5\n6,7,8\n', /line 1, column 3/],
  [three, '1,2,3\n1,2,3\n4,5,6,7\n', /line 3: it has 4 cells/],
  [mixed, 'city,size1,size2\nRome,1,2\nTotal,1,2\n', /line 3: .*"Total".* --keep-totals/],
  [three, 'label,a,b,c\n1,2,3,4\n', /4 columns, but the model takes 3 .* --columns/],
  [three, '1,2,"3\n', /line 1, column 3: the quote .* is not closed/],
  [three, `${'1,2,3\r\n'.repeat(9)}1,"2,3\r\n1,2,3\r\n1,2,3\r\n`, /line 10, column 2: the quote/],
  [mixed, 'sep=,\nRome,1,2\n\n"Paris,1,2\n"Oslo",1,2\n', /line 4, column 1: the quote/],
  [mixed, '"a\r\nb",1,2\r\n"c\r\n""d""",1,"2\r\n"",1,2\r\n', /line 4, column 3: the quote/],
  [mixed, 'Rome,1,2\r\n"a\r\nb",1,2\r\nOslo,1,x\r\n', /line 4, column 3: expected a number/],
  [three, '1,2,(-3)\n', /column 3: expected a number/],
  [three, '1,2,10²\n', /column 3: expected a number/],
  [three, '1;2;１．２３４\n', /may be a fraction or thousands/],
  [three, 'a,b,c\n', /no rows/],
  [one, '1,5\n2,5\n', /--decimal comma/],
  [text, 'comment\ngood\n', /may be a header or data/],
  [text, Buffer.from('review\ncaf\xe9\n', 'latin1'), /line 2.* --encoding/],
  [mixed, 'town,a,b\nRome,1,2\n', /no column is named for the input "city" in line 1/],
  [texts, 'x1,x2\nRome,\nExported today\n', /line 3: it holds only "Exported today"/],
];

for (const [model, input, message] of FAULTS) {
  test(`names the fault in ${JSON.stringify(String(input))}`, () => {
    assertFails(['predict', model], message, { input });
  });
}

test('options settle what a file leaves open', () => {
  assert.deepEqual(predicted([three, '--decimal', 'comma'], '1;2;1.234\n'), [[1, 2, 1234]]);
  assert.deepEqual(predicted([one, '--decimal', 'comma'], '1,5\n2\n'), [1.5, 2]);
  assert.deepEqual(predicted([text, '--no-header'], 'bad\ngood\n'), ['bad', 'good']);
  assert.equal(predicted([mixed, '--keep-totals'], 'Total,1,2\n').length, 1);
  const old = Buffer.from('review\ncaf\xe9\n', 'latin1');
  assert.deepEqual(predicted([text, '--encoding', 'windows-1252'], old), ['café']);
});

test('columns find their inputs by name', () => {
  const rows = predicted([mixed], 'size_2,id,City,size_1\n2,x,"Rome, ""Italy""\n",1\n');
  assert.deepEqual(Object.values(rows[0]), ['Rome, "Italy"\n', [1, 2]]);
});

const cities = (input, ...options) =>
  predicted([mixed, ...options], input).map((row) => Object.values(row)[0]);

test('spaces around a text are dropped, and those in quotes stay', () => {
  const rows = {
    ' Paris': 'Paris',
    'New York \t': 'New York',
    ' "Paris, Texas" ': 'Paris, Texas',
    ' " Rome "': ' Rome ',
    '"a ""b""\nc"  ': 'a "b"\nc',
    '"""Oslo"" "': '"Oslo" ',
    '"""Hi"",\nshe said"': '"Hi",\nshe said',
    ' "Alien" is good ': '"Alien" is good',
    '5" pipe': '5" pipe',
    '  ': '',
  };
  const lines = Object.keys(rows).map((cell) => `1,${cell}, 30`);
  assert.deepEqual(cities(['size_1, city, size_2', ...lines].join('\n')), Object.values(rows));
  assert.deepEqual(cities(' Paris \t1\t2\n\t3\t4\n'), ['Paris', '']);
});

test('--keep-spaces keeps them', () => {
  assert.deepEqual(cities('size_1, city, size_2\n1, Paris , 30\n', '--keep-spaces'), [' Paris ']);
});

test('texts stay texts in CSV and on the terminal', () => {
  const model = echoModel('sly.json', {
    shape: [],
    dtype: 'string',
    through: [['Identity', { name: '=sum' }]],
  });
  const lines = file('sly.txt', '=1+1\n@cmd\n\x1b[2J\x9b\u202e\na,"b"\n\n');
  assert.equal(
    outputOf(['predict', model, lines, '--to', 'csv']),
    `'=sum\n'=1+1\n'@cmd\n\\u001b[2J\\u009b\\u202e\n"a,""b"""\n""\n`,
  );
  assert.match(outputOf(['predict', model, lines]), /"\\u001b\[2J\\u009b\\u202e"/);
});
