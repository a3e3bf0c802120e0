// Usage: node server.js MODEL [PORT]
// POST /predict takes the model's input as JSON, and answers with its output.
import { createServer } from 'node:http';
import { Piscina } from 'piscina';

const MAX_BODY_BYTES = 16 << 20;
const [modelPath, port = '3000'] = process.argv.slice(2);
if (!modelPath) {
  console.error('Usage: node server.js MODEL [PORT]');
  process.exit(2);
}

const pool = new Piscina({
  filename: new URL('predict.js', import.meta.url).href,
  workerData: { modelPath },
  idleTimeout: Number.POSITIVE_INFINITY,
  maxQueue: 256,
});
// Stops here, rather than at the first request, if the model does not load.
await pool.run(null, { name: 'ready' });

/** @param {number} status @param {string} error */
const refusal = (status, error) => ({ status, json: JSON.stringify({ error }) });

/**
 * @param {import('node:http').IncomingMessage} request
 * @returns {Promise<{status: number, json: string}>}
 */
async function answer(request) {
  if (request.method !== 'POST' || request.url !== '/predict') {
    return refusal(404, 'POST the input to /predict.');
  }
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) {
    return refusal(413, `Send at most ${MAX_BODY_BYTES} bytes.`);
  }
  if (pool.queueSize >= pool.options.maxQueue) {
    return refusal(503, 'Too many requests are waiting. Try again.');
  }
  return pool.run(Buffer.concat(chunks).toString());
}

const server = createServer(async (request, response) => {
  const { status, json } = await answer(request).catch((error) => {
    console.error(error);
    return refusal(500, 'The prediction failed.');
  });
  response.writeHead(status, { 'Content-Type': 'application/json' }).end(json);
});
server.listen(Number(port), '127.0.0.1', () => {
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  console.log(`Listening on http://127.0.0.1:${address.port}`);
});
process.once('SIGTERM', () => server.close(() => pool.close()));
