import { KerasmError, STATUS_CODES } from '../engine/errors.js';
import { loadModel } from '../load/load-model.js';
import { ON_PROBLEM } from '../model/custom-objects.js';
import { stubFor } from './stubs.js';

/**
 * @typedef {object} Problem
 * @property {string} code
 * @property {string} message
 * @property {string} [stub] On the first problem of each missing class: JavaScript to fill in.
 */

/**
 * Lists everything in a model that cannot run, where `loadModel` stops at the first thing.
 * @param {import('../load/load-model.js').ModelSource} source
 * @param {import('../load/load-model.js').LoadOptions} [options]
 * @returns {Promise<Problem[]>} Empty when the model loads.
 */
export async function checkModel(source, options) {
  /** @type {Map<string, Problem>} By message. */
  const problems = new Map();
  /** @type {import('./stubs.js').MissingClass[]} */
  const missing = [];
  /** @param {{code: string, message: string}} problem */
  const add = ({ code, message }) => problems.set(message, { code, message });
  /**
   * A host's failure with no cause only follows from a problem that was reported further in.
   * @type {(status: number, message: string, cause: any) => void}
   */
  const note = (status, message, cause) => {
    const code = STATUS_CODES[status];
    if (code === 'ok') {
      missing.push(JSON.parse(message));
    } else if (code !== 'host-failed') {
      add({ code, message });
    } else if (cause instanceof KerasmError) {
      if (cause.code !== code || cause.cause) add(cause);
    } else if (cause) {
      add({ code, message: `${message} ${cause.message ?? cause}` });
    }
  };
  const customObjects = { ...options?.customObjects, [ON_PROBLEM]: note };
  try {
    (await loadModel(source, { ...options, customObjects })).dispose();
    return [];
  } catch (error) {
    if (!(error instanceof KerasmError)) throw error;
    if (error.code !== 'host-failed' || !problems.size) add(error);
    for (const found of missing) {
      const problem = problems.get(found.problem || error.message);
      if (problem) problem.stub = stubFor(found);
    }
  }
  return [...problems.values()];
}
