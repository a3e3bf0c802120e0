// Usage: node bench/memory.js MODELS
// What each engine adds to a Node process for ResNet50, and kerasm's activations for large batches.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { setTimeout as rest } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { round, start } from './contestant.js';
import { short } from './figures.js';

const [models, engine] = process.argv.slice(2);

async function settledBytes() {
  globalThis.gc?.();
  await rest(500);
  globalThis.gc?.();
  return process.memoryUsage.rss();
}

async function measureProcess() {
  const folder = `${models}/resnet50`;
  const before = await settledBytes();
  await start(engine, folder, 1);
  await round(1000);
  const multiple = (/** @type {number} */ bytes) =>
    short((bytes - before) / statSync(`${folder}/weights.bin`).size);
  const loaded = multiple(await settledBytes());
  const peak = multiple(process.resourceUsage().maxRSS * 1024);
  console.log(`resnet50, ${engine}: ${peak} times the weights at the peak, ${loaded} once loaded`);
}

async function measureBatches() {
  // Not at the top, since it would watch the peers' modules too.
  const { liveBytes } = await import('./wasm-memory.js');
  const { loadModel } = await import('../js/index.js');
  for (const batch of [16, 1000]) {
    const model = await loadModel(`${models}/convnet/model.keras`);
    const before = liveBytes();
    model.predict({ data: new Float32Array(batch * 28 * 28), shape: [batch, 28, 28, 1] });
    console.log(`convnet, a batch of ${batch}: its plan takes ${liveBytes() - before} bytes`);
    model.dispose();
  }
}

if (engine) {
  await measureProcess();
} else {
  for (const name of ['kerasm', 'onnx', 'tfjs']) {
    const args = ['--expose-gc', fileURLToPath(import.meta.url), models, name];
    execFileSync(process.execPath, args, { stdio: ['ignore', 'inherit', 'ignore'] });
  }
  await measureBatches();
}
