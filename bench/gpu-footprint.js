// Usage: node bench/gpu-footprint.js MODELS [MODEL...]
// What kerasm and ONNX Runtime Web ask of WebGPU, as the table in docs/webgpu.md. None of it
// depends on the device, so a software adapter will do.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { HOSTS } from './hosts.js';

const [models, ...chosen] = process.argv.slice(2);
const host = await HOSTS.webgpu(resolve(models), []);

/** @param {string} path */
const gzipped = (path) => gzipSync(readFileSync(new URL(`..${path}`, import.meta.url))).length;

for (const model of chosen.length ? chosen : ['mobilenet_v2', 'unet', 'transformer']) {
  for (const engine of ['kerasm-gpu', 'onnx-gpu']) {
    const seat = await host.open();
    const { files, bytes, ...counts } = await seat.call(
      'footprint',
      engine,
      `${host.models}/${model}`,
    );
    await seat.close();
    const download = [...new Set(files)].reduce((sum, path) => sum + gzipped(path), 0);
    const sizes = { gpuMB: Number((bytes / 1e6).toFixed(1)), gzipKB: Math.round(download / 1e3) };
    console.log(model.padEnd(20), engine.padEnd(10), JSON.stringify({ ...counts, ...sizes }));
  }
}
await host.close();
