// The paths for short rows, few channels, strided copies, sorting and transforms, against plain loops.
import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { createBuilder } from 'kerasm/graph';
import { convolve, FUNCTIONS, pool } from './references.js';
import { compare, randomSource } from './trials.js';

const product = (sizes) => sizes.reduce((a, b) => a * b, 1);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const range = (length) => Array.from({ length }, (_, at) => at);
const rowsOf = ({ data, shape }) =>
  range(data.length / shape.at(-1)).map((row) => [
    ...data.subarray(row * shape.at(-1), (row + 1) * shape.at(-1)),
  ]);

/** The values along the middle axis of a tensor with three. */
const lanesOf = ({ data, shape: [outer, size, inner] }) =>
  range(outer * inner).map((at) =>
    range(size).map((i) => data[(Math.floor(at / inner) * size + i) * inner + (at % inner)]),
  );

/** The tensor of that shape whose lanes are these. */
const fromLanes = (lanes, shape) => ({
  shape,
  data: range(product(shape)).map((at) => {
    const [, size, inner] = shape;
    return lanes[Math.floor(at / size / inner) * inner + (at % inner)][
      Math.floor(at / inner) % size
    ];
  }),
});

const ODD = [Number.NaN, Infinity, -Infinity];

/** The same with some of its values replaced by these. */
function sprinkled(x, values, { between }) {
  for (const value of values) x.data[between(0, x.data.length - 1)] = value;
  return x;
}

/** The first best position. As in TensorFlow, a NaN is never the best. */
const bestOf = (values, sign) =>
  values.reduce(
    ([best, top], v, at) => (sign * v > top ? [at, sign * v] : [best, top]),
    [0, -Infinity],
  )[0];

function runningSums(values) {
  let total = 0;
  return values.map((v) => {
    total += v;
    return total;
  });
}

const tfCumsum = (g, x, exclusive) =>
  g.layer('TFOpLambda', { function: 'math.cumsum' })(x, { axis: 1, exclusive });

function softmax(values) {
  const largest = Math.max(...values);
  const powers = values.map((v) => Math.exp(v - largest));
  const total = sum(powers);
  return powers.map((power) => power / total);
}

/** Bilinear resizing along the middle axis, with positions in floats as TensorFlow has them. */
function stretched(x, size) {
  const [outer, from, inner] = x.shape;
  const lanes = lanesOf(x).map((lane) =>
    range(size).map((at) => {
      const place = Math.max(
        Math.fround(Math.fround((at + 0.5) * Math.fround(from / size)) - 0.5),
        0,
      );
      const [low, high] = [Math.floor, Math.ceil].map(
        (round) => lane[Math.min(round(place), from - 1)],
      );
      return low + (high - low) * (place % 1);
    }),
  );
  return fromLanes(lanes, [outer, size, inner]);
}

function standardized(values, epsilon) {
  const mean = sum(values) / values.length;
  const variance = sum(values.map((v) => (v - mean) ** 2)) / values.length;
  return values.map((v) => (v - mean) / Math.sqrt(variance + epsilon));
}

const REDUCTIONS = {
  sum,
  prod: product,
  mean: (values) => sum(values) / values.length,
  max: (values) => Math.max(...values),
  min: (values) => Math.min(...values),
  var: (values) => {
    const mean = sum(values) / values.length;
    return sum(values.map((v) => (v - mean) ** 2)) / values.length;
  },
};

/** Each takes a builder, a `run` that predicts through what it builds, and a random source. */
const TRIALS = {
  'convolutions with few filters'(g, run, { between, pick, tensor }) {
    const dilation = pick([1, 1], [1, 1], [2, 3]);
    const stride = dilation[0] > 1 ? 1 : pick(1, 1, 2, 3);
    const window = {
      size: [between(1, 3), pick(1, 2, 3, 5, 9)],
      strides: [stride, stride],
      dilation,
      padding: pick('same', 'valid'),
    };
    const isDepthwise = between(0, 3) === 0;
    const groups = isDepthwise ? pick(1, 2, 3, 5) : pick(1, 1, 2, 3);
    const channels = isDepthwise ? 1 : pick(1, 2, 3, 4, 7, 13);
    const filters = groups * (isDepthwise ? 1 : between(1, groups > 1 ? 11 : 6));
    const [height, width] = pick([13, 77], [5, 700], [28, 45]);
    const x = tensor(2, height * stride, width * stride, groups * channels);
    x.data[between(0, x.data.length - 1)] = pick(Number.NaN, Infinity);
    const kernel = tensor(...window.size, ...(isDepthwise ? [groups, 1] : [channels, filters]));
    const bias = tensor(filters);
    const layer = g.layer(isDepthwise ? 'DepthwiseConv2D' : 'Conv2D', {
      ...(isDepthwise ? {} : { filters, groups }),
      kernelSize: window.size,
      strides: window.strides,
      dilationRate: dilation,
      padding: window.padding,
      weights: [kernel, bias],
    });
    const want = convolve(x, kernel.data, bias.data, window, groups);
    const residual = tensor(...want.shape);
    const got = run([x, residual], (a, b) => g.op('relu', g.op('add', layer(a), b)));
    want.data = want.data.map((value, at) => FUNCTIONS.relu(value + residual.data[at]));
    compare(got, want, JSON.stringify({ window, shape: x.shape, filters, groups }));
  },
  'pooling of few channels'(g, run, random) {
    const { between, pick, tensor } = random;
    const [size, strides] = [0, 1].map(() => [between(1, 3), between(1, 4)]);
    const [padding, isMax] = [pick('same', 'valid'), pick(true, false)];
    const [height, width] = pick([37, 190], [13, 801], [3, 2801], [170, 35]);
    const x = sprinkled(
      tensor(2, height, width, pick(1, 1, 2, 3, 4, 5, 8, 15)),
      isMax ? [Infinity] : ODD,
      random,
    );
    const name = isMax ? 'MaxPooling2D' : 'AveragePooling2D';
    const layer = (more) => g.layer(name, { poolSize: size, strides, padding, ...more });
    const want = pool(x, { size, strides, padding }, isMax);
    const what = `${name} ${size} by ${strides} of ${x.shape}`;
    compare(run([x], layer()), want, what);
    const planes = run([x], (a) => g.op('transpose', a, [0, 3, 1, 2]));
    const got = run([planes], layer({ dataFormat: 'channels_first' }));
    compare(
      run([got], (a) => g.op('transpose', a, [0, 2, 3, 1])),
      want,
      `${what} in planes`,
    );
  },
  'pooling over zeros, or past a NaN'(g, run, random) {
    const { between, pick, tensor } = random;
    const window = {
      size: [between(1, 3), between(1, 3)],
      strides: [1, between(1, 2)],
      padding: 'valid',
    };
    const x = sprinkled(tensor(1, 40, 71, pick(1, 3, 6)), [Number.NaN, -Infinity], random);
    const padding = g.layer('ZeroPadding2D', { padding: between(1, 4) });
    const isMax = pick(true, false);
    const layer = g.layer(isMax ? 'MaxPooling2D' : 'AveragePooling2D', {
      poolSize: window.size,
      strides: window.strides,
    });
    const padded = run([x], padding);
    // As in TensorFlow, the largest starts from the lowest finite float.
    if (isMax) padded.data = padded.data.map((v) => (v > -Infinity ? v : -3.4028234e38));
    const want = pool(padded, window, isMax);
    compare(
      run([x], (a) => layer(padding(a))),
      want,
      JSON.stringify(window),
      x.data,
    );
  },
  'resized images of few channels'(g, run, { between, pick, tensor }) {
    const x = tensor(2, between(9, 40), between(9, 40), pick(1, 2, 3));
    const [batch, rows, columns, channels] = x.shape;
    const [height, width] = [between(16, 50), between(16, 50)];
    const tall = stretched({ ...x, shape: [batch, rows, columns * channels] }, height);
    const { data } = stretched({ ...tall, shape: [batch * height, columns, channels] }, width);
    const got = run([x], g.layer('Resizing', { height, width }));
    compare(
      got,
      { data, shape: [batch, height, width, channels] },
      `${x.shape} to ${height} x ${width}`,
    );
  },
  'resizings by any method, through wide pixels,'(g, run, random) {
    const { between, pick, tensor } = random;
    const x = sprinkled(tensor(1, between(16, 40), between(16, 40), 4), ODD, random);
    const layer = g.layer('Resizing', {
      height: between(20, 50),
      width: between(20, 50),
      interpolation: pick('nearest', 'bicubic', 'area', 'lanczos5'),
    });
    const channels = between(1, 3);
    const first = (a) => g.op('split', a, [channels], -1)[0];
    assert.deepEqual(
      run([x], (a) => layer(first(a))),
      run([x], (a) => first(layer(a))),
    );
  },
  'argmax, running sums and softmax along an inner axis'(g, run, random) {
    const { pick, tensor } = random;
    const x = tensor(pick(1, 3), pick(2, 3, 4, 5, 21, 70), pick(16, 17, 18, 31, 300, 1027));
    x.data = x.data.map((v) => Math.round(8 * v) / 4 + 0);
    const lanes = lanesOf(sprinkled(x, ODD, random));
    const check = (name, wanted) =>
      compare(
        run([x], (a) => g.op(name, a, 1)),
        wanted,
        `${name} of ${x.shape}`,
      );
    const shape = [x.shape[0], x.shape[2]];
    check('argmax', { data: lanes.map((lane) => bestOf(lane, 1)), shape });
    check('argmin', { data: lanes.map((lane) => bestOf(lane, -1)), shape });
    check('softmax', fromLanes(lanes.map(softmax), x.shape));
    check('cumsum', fromLanes(lanes.map(runningSums), x.shape));
    const before = lanes.map((lane) => [0, ...runningSums(lane)]);
    compare(
      run([x], (a) => tfCumsum(g, a, true)),
      fromLanes(before, x.shape),
      `exclusive sums of ${x.shape}`,
    );
  },
  'running sums of integers'(g, run, { between, pick, tensor }) {
    const [x, isExclusive] = [tensor(3, between(1, 40)), pick(true, false)];
    x.data = x.data.map((v) => Math.trunc(2e9 * v));
    const got = run([x], (a) => tfCumsum(g, g.op('cast', a, 'int32'), isExclusive));
    const want = rowsOf(x).flatMap((row) =>
      runningSums(isExclusive ? [0, ...row.slice(0, -1)] : row),
    );
    assert.deepEqual(got.data, Int32Array.from(want));
  },
  'extremes of long runs'(g, run, random) {
    const { between, pick, tensor } = random;
    const x = tensor(between(1, 4), between(4, 40), pick(1, 1, 2, 3, 4, 16, 17, 47));
    sprinkled(x, ODD, random);
    for (const name of ['max', 'min'])
      assert.deepEqual(
        [...run([x], (a) => g.op(name, a, 1)).data],
        lanesOf(x).map(REDUCTIONS[name]),
      );
  },
  'sums of few long columns, and of squares'(g, run, random) {
    const { between, pick, tensor } = random;
    const [outer, size, inner] = pick(
      [2, between(1024, 1060), between(2, 15)],
      [300, between(1, 40), between(1, 3)],
    );
    const x = sprinkled(tensor(outer, size, inner), [pick(...ODD)], random);
    const shape = [outer, inner];
    for (const name of ['sum', 'mean', 'var'])
      compare(
        run([x], (a) => g.op(name, a, 1)),
        { data: lanesOf(x).map(REDUCTIONS[name]), shape },
        `${name} of ${x.shape}`,
      );
    const data = lanesOf(x).map((lane) => sum(lane.map((v) => v * v)));
    compare(
      run([x], (a) => g.op('sum', g.op('square', a), 1)),
      { data, shape },
      `squares of ${x.shape}`,
    );
  },
  'layer norms of longer rows'(g, run, random) {
    const { between, pick, tensor } = random;
    const x = tensor(between(2, 150), pick(between(16, 50), between(16, 50), 1023, 1024));
    sprinkled(x, [pick(...ODD)], random).data.fill(1000.1, 0, x.shape[1]);
    const [gamma, beta, residual] = [tensor(x.shape[1]), tensor(x.shape[1]), tensor(...x.shape)];
    const data = rowsOf(x).flatMap((row) =>
      standardized(row, 1e-3).map((v, at) => v * gamma.data[at] + beta.data[at]),
    );
    const layer = g.layer('LayerNormalization', { weights: [gamma, beta] });
    compare(run([x], layer), { ...x, data }, `layer norm of ${x.shape}`);
    compare(
      run([x, residual], (a, b) => g.op('relu', g.op('add', layer(a), b))),
      { ...x, data: data.map((v, at) => FUNCTIONS.relu(v + residual.data[at])) },
      `layer norm of ${x.shape} with a residual`,
    );
  },
  'joins and repeats of short rows'(g, run, random) {
    const { between, pick, tensor } = random;
    const [rows, width] = [
      pick(between(1, 9), between(1024, 1031), 16390),
      pick(1, 1, 1, 3, 4, 5, 8),
    ];
    const parts = range(between(2, 5)).map(() => sprinkled(tensor(rows, width), ODD, random));
    const each = parts.map(rowsOf);
    const joined = run(parts, (...all) => g.op('concatenate', all, -1));
    assert.deepEqual(
      [...joined.data],
      range(rows).flatMap((row) => each.flatMap((part) => part[row])),
    );
    const repeated = run([parts[0]], (a) => g.op('repeat', a, parts.length, 0));
    assert.deepEqual(
      [...repeated.data],
      each[0].flatMap((row) => parts.flatMap(() => row)),
    );
  },
  'operands that repeat along a row'(g, run, { between, tensor }) {
    const x = tensor(between(1, 90), between(2, 20));
    const column = tensor(x.shape[0], 1);
    const got = run([x, column], (a, b) => g.op('where', g.op('greater', b, 0), a, b));
    const want = rowsOf(x).flatMap((row, at) =>
      row.map((v) => (column.data[at] > 0 ? v : column.data[at])),
    );
    assert.deepEqual([...got.data], want);
  },
  'the largest few of long rows'(g, run, random) {
    const { between, pick, tensor } = random;
    const [x, k, scale] = [tensor(3, between(128, 160)), between(1, 16), pick(1.1, 20, 1e6)];
    x.data = x.data.map((v) => Math.trunc(v * scale));
    sprinkled(x, [...ODD, ...ODD], random);
    const rank = (v) => (Number.isNaN(v) ? 1e9 : Math.max(Math.min(v, 1e8), -1e8));
    const want = rowsOf(x).flatMap((row) =>
      range(row.length)
        .sort((i, j) => rank(row[j]) - rank(row[i]))
        .slice(0, k),
    );
    assert.deepEqual([...run([x], (a) => g.op('top_k', a, k)[1]).data], want);
  },
  'chains of sums and products'(g, run, random) {
    const { between, pick, tensor } = random;
    const x = sprinkled(tensor(3, between(256, 290)), ODD, random);
    const operations = {
      add: (a, b) => a + b,
      subtract: (a, b) => a - b,
      multiply: (a, b) => a * b,
    };
    const names = range(between(1, 5)).map(() => pick(...Object.keys(operations)));
    const operands = names.map(() => tensor(3, pick(1, x.shape[1])));
    const got = run([x, ...operands], (first, ...rest) =>
      names.reduce((y, name, at) => g.op(name, y, rest[at]), first),
    );
    const want = x.data.map((first, at) =>
      operands.reduce(
        (y, { data }, link) =>
          Math.fround(
            operations[names[link]](y, data[Math.floor((at * data.length) / x.data.length)]),
          ),
        first,
      ),
    );
    assert.deepEqual([...got.data], [...want]);
  },
  bins(g, run, random) {
    const { between, pick, tensor } = random;
    const edges = range(between(1, 9)).map((at) => Math.floor(at / 1.5) - 2);
    const x = tensor(1, between(1, 30));
    x.data = x.data.map((v) => Math.round(8 * v) / 2);
    sprinkled(x, ODD, random);
    const side = pick('left', 'right');
    const passes = (v, edge) => (side === 'left' ? edge < v : !(v < edge));
    const sorted = { data: Float32Array.from(edges), shape: [edges.length] };
    const got = run([x], (a) => g.op('searchsorted', sorted, a, side));
    assert.deepEqual(
      [...got.data],
      Array.from(x.data, (v) => edges.filter((edge) => passes(v, edge)).length),
    );
  },
  'small products'(g, run, { between, pick, tensor }) {
    const [rows, depth, columns] = [between(1, 4), pick(1, 3, 17, 64, 1100), pick(1, 1, 2, 7)];
    const [a, b] = [tensor(301, rows, depth), tensor(301, depth, columns)];
    const data = rowsOf(a).flatMap((row, at) =>
      range(columns).map((c) =>
        sum(row.map((v, k) => v * b.data[(Math.floor(at / rows) * depth + k) * columns + c])),
      ),
    );
    const got = run([a, b], (x, y) => g.op('matmul', x, y));
    compare(got, { data, shape: [301, rows, columns] }, `${a.shape} by ${b.shape}`);
  },
  'reductions of floats'(g, run, { between, pick, tensor }) {
    const x = tensor(pick(3, 300), pick(2, 3, 5, 16, 31, 70), pick(1, 1, 2, 3, 21));
    x.data[between(0, x.data.length - 1)] = pick(Number.NaN, Infinity);
    for (const [name, reduce] of Object.entries(REDUCTIONS)) {
      const want = { data: lanesOf(x).map(reduce), shape: [x.shape[0], x.shape[2]] };
      compare(
        run([x], (a) => g.op(name, a, 1)),
        want,
        `${name} of ${x.shape}`,
      );
    }
  },
  'reductions of integers'(g, run, { pick, tensor }) {
    const x = tensor(3, pick(2, 17, 128, 301), pick(1, 1, 5, 33));
    x.data = x.data.map((v) => Math.trunc(100 * v));
    const dtype = pick('int32', 'int64', 'int16');
    for (const name of ['sum', 'max', 'min']) {
      const got = run([x], (a) => g.op('cast', g.op(name, g.op('cast', a, dtype), 1), 'float32'));
      assert.deepEqual(
        [...got.data],
        lanesOf(x).map((lane) => REDUCTIONS[name](lane) + 0),
      );
    }
    const any = run([x], (a) => g.op('any', g.op('greater', a, 97), 1));
    assert.deepEqual(
      [...any.data],
      lanesOf(x).map((lane) => Number(lane.some((v) => v > 97))),
    );
    const all = run([x], (a) => g.op('all', g.op('less', a, 98), 1));
    assert.deepEqual(
      [...all.data],
      Array.from(any.data, (found) => 1 - found),
    );
  },
  'softmax and layer norm of short rows'(g, run, { between, pick, tensor }) {
    const x = tensor(between(256, 1500), between(1, 32));
    x.data[between(0, x.data.length - 1)] = pick(Number.NaN, -Infinity);
    const shares = rowsOf(x).flatMap((row) => row.map((v) => Math.exp(v) / sum(row.map(Math.exp))));
    compare(run([x], g.layer('Softmax')), { ...x, data: shares }, `softmax of ${x.shape}`);
    const [gamma, beta] = [tensor(x.shape[1]), tensor(x.shape[1])];
    const data = rowsOf(x).flatMap((row) =>
      standardized(row, 1e-3).map((v, at) => v * gamma.data[at] + beta.data[at]),
    );
    const got = run([x], g.layer('LayerNormalization', { weights: [gamma, beta] }));
    compare(got, { ...x, data }, `layer norm of ${x.shape}`);
  },
  transposes(g, run, { between, pick }) {
    const shape = range(4).map(() => pick(1, 2, 3, 4, 7, 19, 66));
    if (product(shape) > 200_000) return;
    const order = range(4);
    for (let at = 0; at < 4; at++) order.push(...order.splice(between(0, 3 - at), 1));
    const x = { shape, data: Float32Array.from(range(product(shape)), (at) => at % 251) };
    const dtype = pick('float32', 'float32', 'uint8', 'int16', 'int64');
    const got = run([x], (a) => g.op('transpose', g.op('flip', g.op('cast', a, dtype), 2), order));
    const want = range(x.data.length).map((at) => {
      const index = [];
      order.forEach((axis, i) => {
        index[axis] = Math.floor(at / product(got.shape.slice(i + 1))) % shape[axis];
      });
      index[2] = shape[2] - 1 - index[2];
      return x.data[index.reduce((offset, i, axis) => offset * shape[axis] + i)];
    });
    assert.deepEqual(Array.from(got.data, Number), want, `${dtype} ${shape} to ${order}`);
  },
  'one-hot rows'(g, run, { pick, tensor }) {
    const [x, classes] = [tensor(3, 301), pick(1, 2, 3, 16, 37, 100)];
    x.data = x.data.map((v) => Math.floor(2 * v * (classes + 3)) / 2);
    const dtype = pick('int32', 'float32');
    if (dtype === 'int32') x.data = x.data.map(Math.trunc);
    else x.data.set(ODD, 7);
    const hot = (a) => g.op('equal', g.op('expand_dims', g.op('cast', a, dtype), -1), counts);
    const counts = { data: Int32Array.from(range(classes)), shape: [classes] };
    const rows = (on, off) =>
      [...x.data].flatMap((v) => range(classes).map((c) => (c === v ? on : off)));
    assert.deepEqual([...run([x], (a) => g.op('cast', hot(a), 'float32')).data], rows(1, 0));
    assert.deepEqual(
      [...run([x], (a) => g.op('where', hot(a), 0.75, 0.25)).data],
      rows(0.75, 0.25),
    );
  },
  gathers(g, run, { between, pick, tensor }) {
    const x = tensor(2, 9, between(1, 17));
    x.data = x.data.map((v) => Math.floor(100 * Math.abs(v)));
    const indices = range(pick(3, 1100)).map(() => between(-9, 8));
    const dtype = pick('float32', 'uint8');
    const got = run([x], (a) => g.op('take', g.op('cast', a, dtype), indices, 1));
    const rows = rowsOf(x);
    const want = [0, 9].flatMap((first) => indices.flatMap((at) => rows[first + ((at + 9) % 9)]));
    assert.deepEqual([...got.data], want);
  },
  'sorting and seeking'(g, run, { between, pick, tensor }) {
    const length = pick(between(1, 17), between(1, 17), 32, 33, 50, 64, 79, 300, 2500);
    const x = tensor(between(1, 6) + (length < 18 ? pick(0, 400) : 0), length);
    const dtype = pick('float32', 'float32', 'int32', 'int64', 'int8');
    const scale = { float32: pick(3, 1e6), int32: 2e9, int64: 1e10, int8: 127 }[dtype];
    x.data = x.data.map((v) => Math.trunc(v * scale));
    const typed = (a) => g.op('cast', a, dtype);
    const ranked = (sign, count) =>
      rowsOf(x).flatMap((row) =>
        range(row.length)
          .sort((i, j) => sign * (row[i] - row[j]))
          .slice(0, count),
      );
    const k = Math.min(pick(1, 5, 16, 17, 32, 40), x.shape[1]);
    assert.deepEqual([...run([x], (a) => g.op('argsort', typed(a))).data], ranked(1));
    assert.deepEqual([...run([x], (a) => g.op('top_k', typed(a), k)[1]).data], ranked(-1, k));
    x.data = x.data.map((v) => v + 0);
    assert.deepEqual(
      [...run([x], (a) => g.op('cast', g.op('top_k', typed(a), k)[0], 'float32')).data],
      ranked(-1, k).map((at, place) => x.data[Math.floor(place / k) * length + at]),
    );
    assert.deepEqual([...run([x], (a) => g.op('argmax', typed(a), -1)).data], ranked(-1, 1));
    assert.deepEqual([...run([x], (a) => g.op('argmin', typed(a), -1)).data], ranked(1, 1));
  },
  'Fourier transforms'(g, run, { between, pick, tensor }) {
    const length = pick(between(1, 80), between(1, 80), 400, 401, 2 * 67, 7 * 31);
    const x = tensor(between(1, 4), length);
    const shape = [x.shape[0], (length >> 1) + 1];
    [Math.cos, Math.sin].forEach((wave, part) => {
      const data = rowsOf(x).flatMap((row) =>
        range(shape[1]).map((k) =>
          sum(row.map((v, t) => v * wave((-2 * Math.PI * k * t) / length))),
        ),
      );
      compare(
        run([x], (a) => g.op('rfft', a)[part]),
        { data, shape },
        `rfft of ${length}`,
      );
    });
    compare(
      run([x], (a) => g.op('irfft', g.op('rfft', a), length)),
      x,
      `irfft of ${length}`,
    );
  },
};

for (const threads of [1, 3]) {
  const g = await createBuilder({ threads });
  const run = (tensors, build) => {
    const inputs = tensors.map(({ shape }) => g.input({ shape: shape.slice(1) }));
    const model = g.model({ inputs, outputs: build(...inputs) });
    const result = model.predict(tensors);
    model.dispose();
    return result;
  };
  describe(`on ${threads} threads`, () => {
    after(() => g.dispose());
    test('large matrices are transposed', () => {
      for (const shape of [
        [2, 3, 171, 1027],
        [1, 7, 150, 515],
      ]) {
        const x = { shape, data: new Float32Array(product(shape)).map((_, at) => at) };
        const [rows, columns] = [shape[1] * shape[2], shape[3]];
        const { data } = run([x], (a) => g.op('transpose', a, [0, 3, 1, 2]));
        const source = (at) =>
          at - (at % (rows * columns)) + (at % rows) * columns + (Math.floor(at / rows) % columns);
        assert.equal(
          data.findIndex((value, at) => value !== source(at)),
          -1,
        );
      }
    });
    test('rows that are pages apart are transposed', () => {
      const shape = [1, 37, 16, 64];
      const x = { shape, data: Float32Array.from(range(product(shape))) };
      const want = range(64).flatMap((c) =>
        range(16).flatMap((j) => range(37).map((i) => (i * 16 + j) * 64 + c)),
      );
      assert.deepEqual([...run([x], (a) => g.op('transpose', a, [0, 3, 2, 1])).data], want);
    });
    test('an inner axis is not moved to the end', () => {
      const inputs = g.input({ shape: [5, 4, 64] });
      const pooled = g.layer('MaxPooling2D', { dataFormat: 'channels_first' })(inputs);
      const outputs = g.op('argmax', g.op('cumsum', g.op('softmax', pooled, 1), 2), 1);
      const model = g.model({ inputs, outputs });
      const kernels = model.profile(new Float32Array(5 * 4 * 64)).map(({ kernel }) => kernel);
      assert.deepEqual(kernels, ['pool', 'softmax', 'scan', 'argmax']);
      model.dispose();
    });
    for (const [name, trial] of Object.entries(TRIALS)) {
      test(`${name} equal plain loops`, () => {
        const random = randomSource(threads);
        for (let turn = 0; turn < 25; turn++) trial(g, run, random);
      });
    }
  });
}
