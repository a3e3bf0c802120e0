// Usage: node worker.js MODEL
// Start as many as you like, on any machines that reach the Redis at REDIS_URL.
import { UnrecoverableError, Worker } from 'bullmq';
import { KerasmError, loadModel } from 'kerasm';
import { connection, QUEUE } from './queue.js';

// `predict` blocks the thread that renews the job's lock, so keep this above one job's time.
const LOCK_MS = Number(process.env.LOCK_MS ?? 30_000);

const model = await loadModel(process.argv[2]);

/** Scores rows of flat numbers, giving a list of numbers for each. @param {number[][]} rows */
function score(rows) {
  const scores = /** @type {Float32Array} */ (model.predict(Float32Array.from(rows.flat())).data);
  const width = scores.length / rows.length;
  return rows.map((_, row) => [...scores.subarray(row * width, (row + 1) * width)]);
}

/** @param {import('bullmq').Job<{rows: number[][]}>} job */
async function handle({ name, data }) {
  console.log(`Scoring ${name}`);
  const size = model.inputs[0].shape.slice(1).reduce((a, b) => Number(a) * Number(b), 1);
  if (data.rows.some((row) => row.length !== size)) {
    throw new UnrecoverableError(`Each row must hold ${size} numbers.`);
  }
  try {
    return score(data.rows);
  } catch (error) {
    throw error instanceof KerasmError ? new UnrecoverableError(error.message) : error;
  }
}

// When a worker dies its lock runs out, and the job goes back to the queue for another.
const worker = new Worker(QUEUE, handle, {
  connection,
  lockDuration: LOCK_MS,
  stalledInterval: LOCK_MS,
  maxStalledCount: 10,
});
worker.on('error', (error) => console.error(error.message));
process.once('SIGTERM', () => worker.close());
