// The commands that look at a model without running it.
import { checkModel } from '../graph/check.js';
import { handles } from '../model/owner.js';
import { inputShapesOf, loadOptions, openModel } from './flags.js';
import { plural, print, withFlags } from './terminal.js';

/** @typedef {import('./flags.js').Flags} Flags */
/** @typedef {import('../model/owner.js').Owner} Owner */

/**
 * @param {string} source
 * @param {Flags} flags
 */
export async function summary(source, flags) {
  const model = await openModel(source, flags);
  const { name, inputs, outputs } = model;
  const layers = model.isGraph ? undefined : model.layers;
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
  const stubs = problems.flatMap(({ stub }) => stub ?? []);
  const advice =
    'Give the source with --python, or fill these in and give them with --custom-objects:';
  const lines = [
    ...problems.map(({ message }) => `- ${withFlags(message)}`),
    ...(stubs.length ? [`\n${advice}\n\n${stubs.join('\n\n')}\n`] : []),
    `${source}: ${verdict}`,
  ];
  print(flags.json ? JSON.stringify(problems) : lines.join('\n'));
  process.exitCode = problems.length ? 1 : 0;
}

/**
 * @param {string} source
 * @param {Flags} flags
 */
export async function plan(source, flags) {
  // Only the full module prints plans, and giving customObjects chooses that one.
  const model = await openModel(source, flags, { customObjects: {} });
  const { owner } = /** @type {{owner: Owner}} */ (handles.get(model));
  const text = owner.call('km_model_print_plan', inputShapesOf(model, flags));
  print(owner.engine.takeText(text).trimEnd());
  model.dispose();
}
