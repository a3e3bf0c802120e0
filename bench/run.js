// Usage: node bench/run.js MODELS [--host chromium|node|webgpu] [--threads N] [--only REGEX] [--json FILE]
//   [--contest peers|exports|graphs] [--engines A,B] [--rounds N] [--wide] [--v8=FLAG] [--software]
// Times kerasm and its peers in alternating rounds, after checking each against Keras's output.
// --v8 gives every engine a flag of V8's, and --wide gives the one that widens SIMD to 256 bits.
// The webgpu host times nothing on a software adapter, unless --software asks it to.
import { readdirSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { setTimeout as rest } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { median, short } from './figures.js';
import { HOSTS } from './hosts.js';

const ROUND_MS = 250;
/** Timings of the limit's tile, for each round. */
const LIMIT_TURNS = 150;
/** Long enough for the last engine's workers to stop spinning. */
const REST_MS = 150;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    host: { type: 'string', default: 'chromium' },
    threads: { type: 'string', default: '1' },
    only: { type: 'string', default: '' },
    json: { type: 'string' },
    contest: { type: 'string', default: 'peers' },
    engines: { type: 'string' },
    rounds: { type: 'string', default: '7' },
    software: { type: 'boolean' },
    wide: { type: 'boolean' },
    v8: { type: 'string', multiple: true, default: [] },
  },
});
const models = resolve(positionals[0]);
const rounds = Number(flags.rounds);
const threads = Number(flags.threads);
const v8Flags = [...flags.v8, ...(flags.wide ? ['--wasm-revectorize'] : [])];
const host = await HOSTS[flags.host](models, v8Flags);

/** @type {Record<string, {start: string, engines: string[]}>} The first engine is compared with the rest. */
const CONTESTS = {
  peers: { start: 'start', engines: flags.engines?.split(',') ?? host.engines },
  exports: { start: 'start', engines: ['exported', 'kerasm'] },
  graphs: { start: 'startGraph', engines: ['kerasm', 'tfjs'] },
};
const { start, engines } = CONTESTS[flags.contest];

async function measureLimit() {
  const gauge = await host.open();
  const found = await gauge.call('limit', host.models, LIMIT_TURNS * rounds);
  await gauge.close();
  console.log(`${[host.name, ...v8Flags].join(' ')}: one core's limit is ${short(found)} GFLOP/s`);
  return found;
}

/** Ends the program unless the adapter's times would mean something. */
async function checkAdapter() {
  const seat = await host.open();
  const { name, isReal } = await seat.call('adapter');
  await seat.close();
  console.log(`${host.name}: the WebGPU adapter is ${name}`);
  if (isReal || flags.software) return;
  console.log('That is not a GPU, so WebGPU is left out.');
  await host.close();
  process.exit();
}
const onGpu = flags.host === 'webgpu';
if (onGpu) await checkAdapter();
const limit = flags.contest === 'peers' && !onGpu && (await measureLimit());

/** @param {string} model */
async function contest(model) {
  /** @type {Record<string, Record<string, any>>} */
  const results = {};
  const entrants = [];
  for (const engine of engines) {
    const seat = await host.open();
    try {
      const { firstMs, error } = await seat.call(start, engine, `${host.models}/${model}`, threads);
      await seat.call('round', 3 * ROUND_MS);
      results[engine] = { firstMs: Math.round(firstMs), error: error && short(error) };
      entrants.push({ engine, seat, times: /** @type {number[]} */ ([]) });
    } catch (error) {
      results[engine] = { failed: String(error).split('\n')[0].slice(0, 100) };
      await seat.close();
    }
  }
  for (let turn = 0; turn < rounds; turn++) {
    for (const { seat, times } of entrants) {
      await rest(threads > 1 ? REST_MS : 0);
      times.push(await seat.call('round', ROUND_MS));
    }
  }
  for (const { engine, seat, times } of entrants) {
    results[engine].ms = short(median(times));
    if (limit && engine === 'kerasm') {
      const gflops = (await seat.call('flops', `${host.models}/${model}`)) / median(times) / 1e6;
      results[engine].shareOfLimit = short(gflops / limit / threads);
    }
    await seat.close();
  }
  const { [engines[0]]: ours, ...peers } = results;
  const lead = (/** @type {string} */ key) =>
    short(Math.min(...Object.values(peers).map((peer) => peer[key] ?? Infinity)) / ours[key]);
  Object.assign(ours, { speedUp: lead('ms'), firstSpeedUp: lead('firstMs') });
  return results;
}

/** @type {Record<string, object>} */
const all = {};
for (const entry of readdirSync(models, { withFileTypes: true })) {
  if (!entry.isDirectory() || !new RegExp(flags.only).test(entry.name)) continue;
  all[entry.name] = await contest(entry.name);
  for (const [engine, result] of Object.entries(all[entry.name])) {
    console.log(entry.name.padEnd(20), engine.padEnd(10), JSON.stringify(result));
  }
}
await host.close();
if (flags.json) writeFileSync(flags.json, JSON.stringify(all, null, 2));
