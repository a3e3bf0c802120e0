import { RUN_TRAINING, RUN_WITH_MASKS } from '../engine/layout.js';
import { checkOptions } from '../engine/options.js';
import { areRecords, badArgument, flatten, flattenRecords } from './structures.js';

/**
 * Calls `use` with the arguments of `predict` as a flat list of inputs, and the run's flags.
 * @template T
 * @param {any} x
 * @param {import('./model.js').PredictOptions | undefined} options
 * @param {{inputTree: any, names: string[], specs: {optional: boolean}[]}} about
 * @param {(inputs: any[], flags: number) => T} use
 */
export function withInputs(x, options, { inputTree, names, specs }, use) {
  checkOptions('predict', options, ['training', 'mask']);
  const { training = false, mask } = options ?? {};
  if (training != null && ![true, false, 0, 1].includes(training)) {
    badArgument('training must be true or false.');
  }
  const run = (/** @type {typeof flatten} */ layOut) => {
    const given = layOut(x, inputTree, names, (at) => specs[at].optional);
    if (mask != null) given.push(...flatten(mask, inputTree, names, () => true));
    return use(
      given.map((input) => input ?? new Float32Array(0)),
      (training ? RUN_TRAINING : 0) | (mask == null ? 0 : RUN_WITH_MASKS),
    );
  };
  if (areRecords(x, inputTree)) {
    try {
      return run(flattenRecords);
    } catch (error) {
      // It may yet be the list of the inputs, each a whole batch under its name.
      if (x.length !== names.length || x.some((item) => Object.keys(item).length > 1)) throw error;
    }
  }
  return run(flatten);
}
