// Usage: node score.js < rows.jsonl > scores.jsonl
// Each line in is a JSON list of numbers. Each line out holds that row's scores, in the same order.
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Queue, QueueEvents } from 'bullmq';
import { connection, QUEUE } from './queue.js';

const ROWS_PER_JOB = 100;
const JOBS_IN_FLIGHT = 32;

async function* readBatches() {
  let rows = [];
  for await (const line of createInterface({ input: process.stdin })) {
    if (line.trim()) rows.push(JSON.parse(line));
    if (rows.length < ROWS_PER_JOB) continue;
    yield rows;
    rows = [];
  }
  if (rows.length) yield rows;
}

const queue = new Queue(QUEUE, { connection });
const events = new QueueEvents(QUEUE, { connection });
await events.waitUntilReady();

/** A result stays in Redis until it has been written. @param {import('bullmq').Job} job */
async function write(job) {
  /** @type {number[][]} */
  const scores = await job.waitUntilFinished(events).catch((error) => {
    throw new Error(`Cannot score ${job.name}: ${error.message}`);
  });
  const lines = scores.map((row) => `${JSON.stringify(row)}\n`).join('');
  if (!process.stdout.write(lines)) await once(process.stdout, 'drain');
  await job.remove();
}

try {
  const inFlight = [];
  let count = 0;
  for await (const rows of readBatches()) {
    inFlight.push(await queue.add(`rows ${count + 1} to ${count + rows.length}`, { rows }));
    count += rows.length;
    if (inFlight.length < JOBS_IN_FLIGHT) continue;
    await write(inFlight[0]);
    inFlight.shift();
  }
  for (const job of inFlight) await write(job);
} catch (error) {
  console.error(/** @type {Error} */ (error).message);
  process.exitCode = 1;
} finally {
  await Promise.all([queue.close(), events.close()]);
}
