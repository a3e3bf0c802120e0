import { KerasmError, STATUS_CODES } from '../engine/errors.js';
import { loadModel } from '../load/load-model.js';
import { ON_PROBLEM } from '../model/custom-objects.js';

/**
 * Lists everything in a model that cannot run, where `loadModel` stops at the first thing.
 * @param {import('../load/load-model.js').ModelSource} source
 * @param {import('../load/load-model.js').LoadOptions} [options]
 * @returns {Promise<{code: string, message: string}[]>} Empty when the model loads.
 */
export async function checkModel(source, options) {
  /** @type {Map<string, string>} Codes by message. */
  const problems = new Map();
  /** @type {(status: number, message: string) => unknown} */
  const note = (status, message) => problems.set(message, STATUS_CODES[status]);
  const customObjects = { ...options?.customObjects, [ON_PROBLEM]: note };
  try {
    (await loadModel(source, { ...options, customObjects })).dispose();
    return [];
  } catch (error) {
    if (!(error instanceof KerasmError)) throw error;
    if (error.code !== 'host-failed' || !problems.size) problems.set(error.message, error.code);
  }
  return [...problems].map(([message, code]) => ({ code, message }));
}
