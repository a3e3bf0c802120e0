// Usage: node bench/custom.js DIR, where tutorial.py has saved its models.
// What custom layers cost beside built-in ones: in a prediction, and in a cold load.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { median, short } from './figures.js';

/** @type {typeof import('../js/index.js')} */
const { loadModel } = await import(new URL('../js/dist/index.js', import.meta.url).href);

const ROUNDS = 21;
const KINDS = ['traced', 'built_in'];
const [folder, coldKind] = process.argv.slice(2);
const python = fileURLToPath(new URL('tutorial.py', import.meta.url));

/** @param {string} kind @param {string} name */
const load = (kind, name) =>
  loadModel(`${folder}/${kind}_${name}.keras`, kind === 'traced' ? { python } : {});

/**
 * The median of each kind's milliseconds, in alternating rounds.
 * @param {(kind: string, at: number) => number} measure
 */
function inTurns(measure) {
  const rounds = Array.from({ length: ROUNDS }, () => KINDS.map(measure));
  return KINDS.map((_, at) => short(median(rounds.map((round) => round[at]))));
}

async function comparePredictions() {
  const models = await Promise.all(KINDS.map((kind) => load(kind, 'block')));
  const input = Float32Array.from({ length: 200 * 32 }, (_, at) => Math.sin(at));
  const [traced, builtIn] = inTurns((_, at) => {
    const began = performance.now();
    for (let call = 0; call < 100; call++) models[at].predict(input);
    return (performance.now() - began) / 100;
  });
  console.log(`block: ${traced} ms traced, ${builtIn} built in; ratio ${short(traced / builtIn)}`);
}

function compareLoads() {
  const script = fileURLToPath(import.meta.url);
  const [traced, builtIn] = inTurns((kind) =>
    Number(execFileSync(process.execPath, [script, folder, kind])),
  );
  console.log(`classifier's first result: ${traced} ms traced, ${builtIn} built in`);
}

if (coldKind) {
  const began = performance.now();
  (await load(coldKind, 'classifier')).predict(new Int32Array(200));
  process.stdout.write(String(performance.now() - began));
} else {
  await comparePredictions();
  compareLoads();
}
