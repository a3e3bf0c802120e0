// Opens models, whose files may come in several goes. The one on show stays until the next loads.
import { baseName, renamed } from '../files.js';
import { formatList, formatTime, plural } from '../format.js';
import { LabelForm } from '../labels.js';
import { Remote } from '../remote.js';
import { Workbench } from '../workbench.js';
import { adviceFor, isNoUseForPython } from './advice.js';
import { PythonForm } from './python-form.js';
import { offerSignatures } from './signature-form.js';
import { sortFiles } from './sort.js';
import { showError, showProgress, showRequest, showStatus } from './status.js';

/**
 * All that was given for one model.
 * @typedef {object} Job
 * @property {File[]} model
 * @property {File[]} labels
 * @property {File[]} inputs
 * @property {string} [signature]
 * @property {import('./advice.js').Advice} [advice] Why it has not loaded.
 * @property {boolean} [hasLoaded]
 */

/** @param {File} file */
const mayHoldModel = ({ name }) => /\.(keras|h5|hdf5|json|pb|zip)$/i.test(name);

/** @param {Job} job */
const hasSignatures = ({ model }) => model.some((file) => baseName(file) === 'saved_model.pb');

/** @param {File[]} files */
function labelOf(files) {
  const names = [...new Set(files.map(({ name }) => name.split('/')[0]))];
  if (names.length <= 2) return names.join(' and ');
  return `${(files.find(mayHoldModel) ?? files[0]).name} and ${plural(files.length - 1, 'more file')}`;
}

/** `job` with more files. They lose their folders, so the model finds them by name. @param {Job} job @param {Job} more @returns {Job} */
function completed(job, more) {
  const added = more.model.map((file) => renamed(file, baseName(file)));
  const names = new Set(added.map(baseName));
  return {
    model: [...job.model.filter((file) => !names.has(baseName(file))), ...added],
    labels: [...more.labels, ...job.labels],
    inputs: [...job.inputs, ...more.inputs],
  };
}

export class Opener {
  #labels = new LabelForm(showError);
  #python = new PythonForm(() => this.#reopen());
  /** @type {Workbench | undefined} */
  #workbench;
  /** @type {Remote | undefined} */
  #loading;
  /** The model that was last given, whether or not it loaded. @type {Job | undefined} */
  #job;
  #showsExample = true;
  #status = 'No model is open.';

  /** @param {File[]} files */
  async take(files) {
    showError('');
    const { python, ...given } = await sortFiles(files);
    const job = this.#job;
    if (given.model.length) return this.#takeModel(given, python);
    if (!python.length && !given.labels.length && !given.inputs.length) {
      return showError('There is no model among those files.');
    }
    if (job && !job.hasLoaded && (this.#loading || job.advice?.need || python.length)) {
      job.labels.unshift(...given.labels);
      job.inputs.push(...given.inputs);
    } else {
      await this.#serve(given, true);
    }
    if (!python.length) return;
    this.#python.add(python);
    await this.#reopen();
  }

  /** @param {string} url @param {Promise<number[][]>} examples */
  async openExample(url, examples) {
    this.#job = undefined;
    this.#python.clear();
    await this.#open({ model: [], labels: [], inputs: [] }, { url, examples });
  }

  /** Stops waiting for the files that a model lacks. */
  giveUp() {
    this.#job = undefined;
    showRequest('');
    showError('');
  }

  /** New files are a model of their own if they can be, and otherwise what the last one lacked. @param {Job} job @param {File[]} python */
  async #takeModel(job, python) {
    const waiting = this.#job?.advice?.need ? this.#job : undefined;
    const isAskedFor = (/** @type {File} */ file) =>
      !mayHoldModel(file) || waiting?.advice?.missing?.includes(baseName(file));
    // Source that came before any model was meant for this one.
    if (this.#job && !waiting) this.#python.clear();
    this.#python.add(python);
    if (!waiting) return this.#start(job);

    if (!job.model.every(isAskedFor)) {
      if (waiting.advice?.need === 'python' && !python.length) this.#python.clear();
      const error = await this.#start(job);
      const need = job.advice?.need;
      const isPart = need
        ? ![need, waiting.advice?.need].includes('python') && need !== waiting.advice?.need
        : Object(error).code === 'bad-file';
      if (!isPart) return;
    }
    const whole = completed(waiting, job);
    await this.#start(whole);
    if (whole.hasLoaded || whole.advice?.need) return;
    // They were the wrong files, so the request stands.
    this.#job = waiting;
    showRequest(`${labelOf(waiting.model)}: ${waiting.advice?.request}`);
  }

  async #reopen() {
    if (this.#job) await this.#start(this.#job);
    else showStatus('Now drop or open the model.');
  }

  /** @param {Job} job */
  #start(job) {
    this.#job = job;
    return this.#open(job);
  }

  /**
   * Gives the error, if there is one. It never settles if another model is opened meanwhile.
   * @param {Job} job
   * @param {{url: string, examples: Promise<number[][]>}} [example]
   * @returns {Promise<unknown>}
   */
  async #open(job, example) {
    const label = example?.url.replace(/.*\//, '') ?? labelOf(job.model);
    this.#loading?.close();
    const remote = new Remote((bytes) => showProgress(label, bytes));
    this.#loading = remote;
    showError('');
    showRequest('');
    showProgress(label, { loaded: 0 });
    let failure;
    try {
      const examples = await example?.examples;
      const options = { ...this.#python.options, signature: job.signature };
      const model = await remote.call('load', example?.url ?? job.model, options);
      this.#workbench?.close();
      if (!job.hasLoaded) this.#labels.forget(this.#showsExample);
      this.#showsExample = Boolean(example);
      this.#workbench = new Workbench({ remote, model, options, examples }, this.#labels);
      const size = `${plural(model.layerCount, model.isGraph ? 'op' : 'layer')}, ${plural(model.parameters, 'parameter')}`;
      this.#status = `${label}: ${size}, loaded in ${formatTime(model.loadMs)}.`;
      Object.assign(job, { hasLoaded: true, advice: undefined });
    } catch (error) {
      failure = error;
      remote.close();
      // A script that came in a graph's folder is of no use to it.
      if (this.#python.options.python && isNoUseForPython(error)) {
        this.#python.clear();
        return this.#open(job);
      }
      job.advice = await adviceFor(error, job.model);
      if (job.advice.problem) showError(`Cannot open ${label}. ${job.advice.problem}`);
      if (job.advice.request) showRequest(`${label}: ${job.advice.request}`);
    }
    this.#loading = undefined;
    offerSignatures(hasSignatures(job) ? (job.signature ?? '') : undefined, (signature) =>
      this.#start(Object.assign(job, { signature })),
    );
    showStatus(this.#status);
    if (!failure) await this.#serve({ labels: job.labels.splice(0), inputs: job.inputs }, false);
    return failure;
  }

  /**
   * Hands class names and inputs to the model on show.
   * @param {{labels: File[], inputs: File[]}} files
   * @param {boolean} mustFit Whether a file that is of no use is an error.
   */
  async #serve({ labels, inputs }, mustFit) {
    const unused = this.#workbench?.take(inputs) ?? inputs;
    const tables = unused.filter(({ name }) => /\.[ct]sv$/i.test(name));
    const named = [...labels, ...tables];
    const hasNames = await this.#labels.take(named);
    if (!mustFit) return;
    if (named.length && !hasNames) {
      showError(`${formatList(named.map(baseName))} holds neither a Keras model nor class names.`);
    } else if (unused.length > tables.length) {
      showError(`No input of this model takes ${formatList(unused.map(baseName))}.`);
    }
  }
}
