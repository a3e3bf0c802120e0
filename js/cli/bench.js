import { asInputs, inputShapesOf, openModel } from './flags.js';
import { Progress, plural, print, quote, rounded, shapeText, usageError } from './terminal.js';

/** @typedef {import('./flags.js').Flags} Flags */
/** @typedef {import('./flags.js').Model} Model */

/**
 * Floats are spread out, since zeros can run faster; integers are 1, a valid index and no mask.
 * @param {string} dtype
 * @param {number} length
 */
function madeUpValues(dtype, length) {
  if (dtype === 'string') return Array(length).fill('the quick brown fox');
  if (!dtype.includes('float')) return new Int32Array(length).fill(1);
  return Float32Array.from({ length }, (_, at) => ((at + 1) * 0.618034) % 1);
}

/**
 * @param {Model} model
 * @param {Flags} flags
 */
function madeUpInputs(model, flags) {
  return inputShapesOf(model, flags).map((shape, at) => {
    const length = shape.reduce((product, size) => product * size, 1);
    if (length > 2 ** 29) throw usageError(`An input of ${shapeText(shape)} is too large.`);
    return { shape, data: madeUpValues(model.inputs[at].dtype, length) };
  });
}

/** @param {() => unknown} work */
function millisecondsOf(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

/**
 * Sorted times of the runs in `seconds`, of which the first fifth only warm up.
 * @param {() => unknown} work
 * @param {number} seconds
 */
function sample(work, seconds) {
  const progress = new Progress();
  const start = performance.now();
  const times = [];
  for (let share = 0; share < 1 || times.length < 3; ) {
    const time = millisecondsOf(work);
    share = (performance.now() - start) / 1000 / seconds;
    if (share > 0.2) times.push(time);
    progress.show('Predicting', share);
  }
  progress.clear();
  return Float64Array.from(times).sort();
}

/** @param {ReturnType<Model['profile']>} steps */
function profileTable(steps) {
  const rows = steps.map(
    ({ milliseconds, gflopsPerSecond, kernel, layers }) =>
      `${milliseconds.toFixed(3).padStart(10)}${gflopsPerSecond.toFixed(1).padStart(9)}  ${kernel}: ${layers.map(quote).join(' ')}`,
  );
  return ['', `${'ms'.padStart(10)}${'GFLOP/s'.padStart(9)}  step`, ...rows];
}

/**
 * @param {string} source
 * @param {Flags} flags
 */
export async function bench(source, flags) {
  const seconds = Number(flags.seconds ?? 2);
  if (!(seconds > 0 && Number.isFinite(seconds))) {
    throw usageError(`--seconds takes a positive number, not ${quote(flags.seconds)}.`);
  }
  const start = performance.now();
  const model = await openModel(source, flags);
  const loadMs = rounded(performance.now() - start);
  const tensors = madeUpInputs(model, flags);
  const inputs = asInputs(model, tensors);
  const firstMs = rounded(millisecondsOf(() => model.predict(inputs)));
  const times = sample(() => model.predict(inputs), seconds);
  const [fastestMs, medianMs, p95Ms] = [0, 0.5, 0.95].map((share) =>
    rounded(times[Math.floor(share * times.length)]),
  );
  const shapes = tensors.map(({ shape }) => shape);
  const rowsPerSecond = rounded((1000 * (shapes[0][0] ?? 1)) / medianMs);
  const steps = flags.profile ? model.profile(inputs) : undefined;
  const { threads } = model;
  model.dispose();

  const figures = {
    loadMs,
    firstMs,
    medianMs,
    fastestMs,
    p95Ms,
    runs: times.length,
    rowsPerSecond,
  };
  if (flags.json) return print(JSON.stringify({ shapes, threads, ...figures, steps }));
  const lines = [
    `input          ${shapes.map(shapeText).join(' ')} on ${plural(threads, 'thread')}`,
    `load           ${loadMs} ms`,
    `first predict  ${firstMs} ms`,
    `predict        ${medianMs} ms (median of ${times.length}; fastest ${fastestMs}, 95% within ${p95Ms})`,
    `rows a second  ${rowsPerSecond}`,
  ];
  return print([...lines, ...(steps ? profileTable(steps) : [])].join('\n'));
}
