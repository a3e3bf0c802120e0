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

test('each parameter is well formed, and has a slot of its own', () => {
  for (const [[name], parameters] of rows) {
    assert(parameters.length <= 16, name);
    const slots = new Set();
    let next = 0;
    for (const parameter of parameters) {
      assert.match(parameter, /^[*~!]?(\w+(\|\w+)?)?([=?][-\w.]+)?(@\d)?$/, name);
      if (/^[~!]/.test(parameter)) continue;
      const slot = Number(parameter.split('@')[1] ?? next);
      assert(slot < 10 && !slots.has(slot), `${name}: ${parameter}`);
      slots.add(slot);
      next = slot + 1;
    }
  }
});
