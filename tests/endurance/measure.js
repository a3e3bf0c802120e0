// Usage: node measure.js limits|scaling|large
// What is too slow or too large for a test. Each subject runs in a fresh process, so that the peak
// of its resident memory is its own. Exits 1 when one misses what docs/limits.md promises.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { loadModel } from 'kerasm';
import { folderWith, pathOf } from '../formats/fixtures.js';
import { PAST_LIMITS } from '../formats/past-limits.js';
import { chainOfLayers, vocabularyOf, wideLayers } from './subjects.js';

const [command] = process.argv.slice(2);
const cleanups = [];
const context = { after: (cleanup) => cleanups.push(cleanup) };

/** Linux counts the parent's memory in a child's maxRSS, but not here. */
function peakBytes() {
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS * 1024;
  return readFileSync('/proc/self/status', 'utf8').match(/VmHWM:\s*(\d+)/)[1] * 1024;
}

/** Processor time, which a busy machine disturbs less than it does the clock. */
function now() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

async function loadAndPredict({ path, options, input }) {
  (await loadModel(pathOf('small.k3/newest.h5'))).dispose(); // compiles both modules
  const [before, start] = [process.memoryUsage().rss, now()];
  const result = {};
  try {
    const model = await loadModel(path, options);
    result.loadMs = Math.round(now() - start);
    result.output = Array.from(model.predict(input).data.slice(-2), Number);
  } catch (error) {
    result.error = error.message;
  }
  const ms = Math.round(now() - start);
  return { ...result, ms, megabytes: Math.round((peakBytes() - before) / 1e6) };
}

function measure(name, subject) {
  const words = [fileURLToPath(import.meta.url), 'child'];
  const printed = execFileSync(process.execPath, words, { input: JSON.stringify(subject) });
  const result = JSON.parse(printed);
  const load = result.loadMs === undefined ? 'refused' : `loaded in ${result.loadMs} ms, predicted`;
  console.log(`${name}: ${load} after ${result.ms} ms, with ${result.megabytes} MB at the peak`);
  if (subject.output) assert.deepEqual(result.output, subject.output, result.error);
  return result;
}

function limits() {
  for (const { name, make, message, options } of PAST_LIMITS) {
    const made = make(context);
    const path = typeof made === 'string' ? made : join(folderWith(context, { made }), 'made');
    const { error, ms, megabytes } = measure(name, { path, options });
    assert.match(error, message);
    assert(ms < 1000 && megabytes < 100, `${name}: the refusal costs too much`);
  }
}

function scaling() {
  for (const [make, size, unit] of [
    [chainOfLayers, 2000, 'layers'],
    [vocabularyOf, 100000, 'words'],
  ]) {
    const [small, large] = [size, 10 * size].map((n) => measure(`${n} ${unit}`, make(context, n)));
    assert(large.ms < 20 * small.ms && large.megabytes < 20 * small.megabytes, 'it is not linear');
  }
}

function large() {
  measure('1 GiB of weights', wideLayers(context, 4));
  measure('2.5 GiB of weights, so addresses above 2 GB', wideLayers(context, 10));
}

try {
  if (command === 'child') {
    console.log(JSON.stringify(await loadAndPredict(JSON.parse(readFileSync(0, 'utf8')))));
  } else {
    ({ limits, scaling, large })[command]();
  }
} finally {
  for (const cleanup of cleanups) cleanup();
}
