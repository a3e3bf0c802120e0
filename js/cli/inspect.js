// The commands that look at a model without running it.
import { checkModel } from '../graph/check.js';
import { loadOptions, openModel } from './flags.js';
import { plural, print } from './terminal.js';

/** @typedef {import('./flags.js').Flags} Flags */

/**
 * @param {string} source
 * @param {Flags} flags
 */
export async function summary(source, flags) {
  const model = await openModel(source, flags);
  const { name, inputs, outputs, layers } = model;
  const facts = { name, params: model.countParams(), inputs, outputs, layers };
  print(flags.json ? JSON.stringify(facts) : model.summary().trimEnd());
  model.dispose();
}

/**
 * @param {string} source
 * @param {Flags} flags
 */
export async function check(source, flags) {
  const problems = await checkModel(source, await loadOptions(flags));
  const verdict = problems.length ? `${plural(problems.length, 'problem')}.` : 'it can run.';
  const lines = [...problems.map(({ message }) => `- ${message}`), `${source}: ${verdict}`];
  print(flags.json ? JSON.stringify(problems) : lines.join('\n'));
  process.exitCode = problems.length ? 1 : 0;
}
