// One engine with one model, in a page or a Node process of its own.
import { ENGINES, loadKerasm, readBytes, readJson } from './engines.js';
import { GRAPH_ENGINES } from './graph-engines.js';

const TOLERANCE = 1e-4;

/** @type {(input: import('./engines.js').Sample) => any} */
let predict;
/** @type {import('./engines.js').Sample} */
let input;

/**
 * Loads the engine and the model, and checks the first result against Keras's.
 * @param {string} engine
 * @param {string} folder
 * @param {number} threads
 */
export async function start(engine, folder, threads) {
  const { shape, dtype } = await readJson(`${folder}/sample.json`);
  const { buffer } = await readBytes(`${folder}/input.bin`);
  input = {
    data: dtype === 'int32' ? new Int32Array(buffer) : new Float32Array(buffer),
    shape,
    dtype,
  };
  const wanted = new Float32Array((await readBytes(`${folder}/output.bin`)).buffer);

  const began = performance.now();
  predict = await ENGINES[engine](folder, threads);
  const found = await predict(input);
  const firstMs = performance.now() - began;

  const largest = wanted.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  const error = wanted.reduce((most, value, at) => Math.max(most, Math.abs(found[at] - value)), 0);
  if (!(error <= TOLERANCE * largest)) throw new Error(`differs from Keras by ${error / largest}`);
  return { firstMs, error: error / largest };
}

/**
 * The same for a graph model of the conformance cases, whose results those check.
 * @param {string} engine
 * @param {string} folder
 * @param {number} threads
 */
export async function startGraph(engine, folder, threads) {
  const began = performance.now();
  predict = await GRAPH_ENGINES[engine](folder, threads);
  await predict(input);
  return { firstMs: performance.now() - began };
}

/**
 * The mean milliseconds of a call, over about `budget` milliseconds.
 * @param {number} budget
 */
export async function round(budget) {
  const began = performance.now();
  let calls = 0;
  for (let burst = 1; performance.now() - began < budget; burst = Math.ceil(calls / 8)) {
    for (let i = 0; i < burst; i++) {
      const result = predict(input);
      if (result instanceof Promise) await result;
    }
    calls += burst;
  }
  return (performance.now() - began) / calls;
}

/**
 * The plain algorithm's operations for the started input, as kerasm's profiler counts them.
 * @param {string} folder
 */
export async function flops(folder) {
  const model = await loadKerasm(folder, 1);
  /** @type {{flops: number}[]} */
  const steps = model.profile(input);
  model.dispose();
  return steps.reduce((sum, step) => sum + step.flops, 0);
}

/**
 * The GFLOP/s of a multiply-add tile whose data stays in the first-level cache.
 * @param {string} folder Where the two builds of limit.c are.
 * @param {number} turns
 */
export async function limit(folder, turns) {
  const builds = await Promise.all(
    ['simd', 'relaxed'].map((kind) => readBytes(`${folder}/limit-${kind}.wasm`)),
  );
  let best = 0;
  for (const bytes of builds.filter((build) => WebAssembly.validate(build))) {
    const { multiply } = /** @type {any} */ (
      new WebAssembly.Instance(await WebAssembly.compile(bytes)).exports
    );
    for (let turn = 0; turn < turns; turn++) {
      const began = performance.now();
      best = Math.max(best, multiply(10000) / (performance.now() - began) / 1e6);
    }
  }
  return best;
}

export async function adapter() {
  const info = (await navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' }))?.info;
  const name = info ? `${info.vendor} ${info.architecture}` : 'missing';
  return { name, isReal: Boolean(info && !info.isFallbackAdapter) };
}

/**
 * What an engine asks of WebGPU for a third prediction, and holds and has fetched by then.
 * @param {string} engine
 * @param {string} folder
 */
export async function footprint(engine, folder) {
  const use = (await import('./gpu-watch.js')).watchGpu();
  await start(engine, folder, 1);
  await predict(input);
  use.reset();
  await predict(input);
  const fetched = performance
    .getEntriesByType('resource')
    .map(({ name }) => new URL(name).pathname);
  return { ...use.read(), files: fetched.filter((path) => /\/(dist|node_modules)\//.test(path)) };
}

if (typeof process !== 'undefined') {
  /** @type {Record<string, (...args: any[]) => Promise<unknown>>} */
  const commands = { start, startGraph, round, flops, limit };
  process.on('message', (/** @type {[string, ...unknown[]]} */ [name, ...args]) =>
    commands[name](...args).then(
      (result) => process.send?.({ result }),
      (error) => process.send?.({ error: error.message }),
    ),
  );
}
