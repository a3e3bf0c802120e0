// Writes small graphs in TensorFlow.js's JSON, and finds the fixtures.
import { loadModel } from 'kerasm';
import { readCase } from '../support/cases.js';

const base64 = (text) => Buffer.from(text).toString('base64');
const shapeOf = (sizes) => ({ dim: sizes.map((size) => ({ size: String(size ?? -1) })) });

function attribute(value) {
  if (typeof value === 'string')
    return value.startsWith('DT_') ? { type: value } : { s: base64(value) };
  if (typeof value === 'boolean') return { b: value };
  return typeof value === 'number' ? { i: String(value) } : value;
}

export const node = (name, op, input = [], attributes = {}) => ({
  name,
  op,
  input,
  attr: Object.fromEntries(Object.entries(attributes).map(([key, item]) => [key, attribute(item)])),
});

export const placeholder = (name, sizes, dtype = 'DT_FLOAT') =>
  node(name, 'Placeholder', [], { dtype, shape: { shape: shapeOf(sizes) } });

const LISTS = {
  DT_FLOAT: 'floatVal',
  DT_INT32: 'intVal',
  DT_INT64: 'int64Val',
  DT_BOOL: 'boolVal',
  DT_STRING: 'stringVal',
};

/** With no `values`, they are in the weight of its name. */
export function constant(name, sizes, values, dtype = 'DT_FLOAT') {
  const listed = values && { [LISTS[dtype]]: dtype === 'DT_STRING' ? values.map(base64) : values };
  const tensor = { dtype, tensorShape: shapeOf(sizes), ...listed };
  return node(name, 'Const', [], { dtype, value: { tensor } });
}

export const call = (name, callee, input) =>
  node(name, 'PartitionedCall', input, { f: { func: { name: callee } } });

/** A function of one argument, "x". */
export const define = (name, nodeDef, result) => ({
  signature: { name, inputArg: [{ name: 'x' }], outputArg: [{ name: 'y' }] },
  nodeDef,
  ret: { y: result },
});

export const graph = (nodes, functions = []) => ({
  modelTopology: { node: nodes, library: { function: functions } },
});

/** A fixture's `model`, disposed with the test, and its `runs`. */
export async function open(t, name, options) {
  const { paths, runs } = readCase(name);
  const model = await loadModel(paths[0], options);
  t.after(() => model.dispose());
  return { model, runs, path: paths[0] };
}
