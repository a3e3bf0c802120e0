#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { bench } from './bench.js';
import { parseFlags } from './flags.js';
import { COMMANDS, commandHelp, overview } from './help.js';
import { check, plan, summary } from './inspect.js';
import { predict } from './predict.js';
import { shrink } from './shrink.js';
import { print, printable, quote, usageError, withFlags } from './terminal.js';

/** @type {Record<string, (model: string, flags: import('./flags.js').Flags, inputs: string[]) => Promise<unknown>>} */
const RUNNERS = { summary, predict, shrink, bench, check, plan };

function version() {
  return JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version;
}

/** @param {string[]} args */
async function run([command, ...args]) {
  if (['--version', '-v'].includes(command)) return print(version());
  if (['--help', '-h', 'help'].includes(command)) {
    return print(Object.hasOwn(COMMANDS, args[0]) ? commandHelp(args[0]) : overview());
  }
  if (command === undefined)
    throw usageError('Give a command: summary, predict, shrink, bench, check or plan.');
  if (!Object.hasOwn(COMMANDS, command)) throw usageError(`There is no command ${quote(command)}.`);

  const { values, positionals } = parseFlags(command, args);
  if (values.help) return print(commandHelp(command));
  const [model, ...inputs] = positionals;
  if (model === undefined) throw usageError('Give a MODEL: a file, a folder or a URL.');
  if (inputs.length && command !== 'predict') {
    throw usageError(`${command} takes one MODEL, but ${quote(inputs[0])} follows it.`);
  }
  return RUNNERS[command](model, values, inputs);
}

/** @param {any} error */
function report(error) {
  // A reader such as `head` has seen enough.
  if (error?.code === 'EPIPE') process.exit();
  const args = process.argv.slice(2);
  const topic = Object.hasOwn(COMMANDS, args[0]) ? `${args[0]} ` : '';
  const advice = error?.code === 'usage' ? `\nTry "kerasm ${topic}--help".` : '';
  const text = typeof error?.code === 'string' ? withFlags(error.message) : (error?.stack ?? error);
  process.stderr.write(printable(`kerasm: ${text}${advice}\n`));
  process.exitCode = advice ? 2 : 1;
}

process.stdout.on('error', report);
run(process.argv.slice(2)).catch(report);
