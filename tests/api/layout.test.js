// The JS layer repeats some of C's numbers. Here each is compared with the module's own.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BOOL, DTYPES, FLOAT32, INT32, INT64, STRING } from '../../js/engine/dtypes.js';
import { STATUS_CODES } from '../../js/engine/errors.js';
import * as layout from '../../js/engine/layout.js';
import { INTERPOLATIONS } from '../../js/helpers/interpolations.js';
import { askModule, compiled } from '../support/modules.js';

const inC = await askModule('full', 'km_describe_layout');
const { FEED, ARRAY, RUN, SHAPE, STRING_HEADER_BYTES, CALLBACKS, ...constants } = layout;
const SPELLED_IN_C = { 'needs-full': 'needs-feature', mitchellcubic: 'mitchell' };

test('the members of each struct lie where C has them', () => {
  const structs = { km_feed: FEED, km_array: ARRAY, km_run: RUN, km_shape: SHAPE };
  for (const [struct, members] of Object.entries(structs)) {
    for (const [member, words] of Object.entries(members)) {
      const snake = member.replace(/[A-Z]/g, '_$&').toLowerCase();
      const key = member === 'size' ? struct : `${struct}.${snake}`;
      assert.equal(4 * words, inC[key], key);
    }
  }
  assert.deepEqual([inC['km_string.length'], inC['km_string.bytes']], [0, STRING_HEADER_BYTES]);
});

test('each constant has the value that C gives it', () => {
  const all = { ...constants, FLOAT32, INT32, INT64, BOOL, STRING };
  for (const [name, value] of Object.entries(all)) assert.equal(value, inC[`KM_${name}`], name);
});

test('each list of names is in the order of its enum', () => {
  for (const names of [DTYPES, STATUS_CODES, INTERPOLATIONS]) {
    for (const [position, name] of names.entries()) {
      const key = `KM_${(SPELLED_IN_C[name] ?? name).replaceAll('-', '_').toUpperCase()}`;
      assert.equal(position, inC[key], key);
    }
  }
});

test('a module imports its memory and the listed callbacks, and nothing else', () => {
  const importsOf = (flavor) =>
    WebAssembly.Module.imports(compiled(flavor)).map(({ module, name }) => `${module}.${name}`);
  const served = ['env.memory', ...CALLBACKS.map((name) => `host.${name}`)].sort();
  assert.deepEqual(importsOf('full').sort(), served);
  assert.deepEqual(importsOf('threads').sort(), served);
  for (const name of importsOf('core')) assert(served.includes(name), name);
});
