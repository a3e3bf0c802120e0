// Preloaded into a worker, this stops it at its first line of output, while it holds a job.
import { writeSync } from 'node:fs';

console.log = (line) => {
  writeSync(1, `${line}\n`);
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
};
