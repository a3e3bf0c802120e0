// The function tables are strings that C reads at run time, so their form is checked here.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { rows } from './rows.js';

test('each name has a known prefix, and one row', () => {
  const names = rows.flatMap(([own]) => own);
  assert(names.length > 500);
  for (const name of names) assert.match(name, /^(ops|tf|v1|K|raw)\.[\w.]+$/);
  assert.deepEqual(
    names.filter((name, at) => names.indexOf(name) !== at),
    [],
  );
});

test('each parameter is well formed, and has names of its own', () => {
  for (const [[name], parameters] of rows) {
    assert(parameters.length <= 16, name);
    for (const parameter of parameters) {
      assert.match(parameter, /^[*~!#]?\w+(\|\w+)*([=?][-\w.]+)?$/, name);
    }
    const read = parameters.filter((parameter) => !/^[~!]/.test(parameter));
    const names = read.flatMap((parameter) => parameter.split(/[=?]/)[0].match(/\w+/g) ?? []);
    assert.deepEqual([...new Set(names)], names, name);
  }
});
