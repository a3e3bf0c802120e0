// An unknown option is only a warning, since a program may share one object between libraries.

/** @type {Set<string>} */
const warned = new Set();

/** @param {string} message */
function warnOnce(message) {
  if (!warned.has(message)) console.warn(`kerasm: ${message}`);
  warned.add(message);
}

/**
 * The known name that shares the most pairs of letters with `name`, if it shares enough.
 * @param {string} name
 * @param {string[]} known
 */
function nearest(name, known) {
  const letters = ` ${name}`.toLowerCase();
  let best;
  let bestShare = 0.2;
  for (const option of known) {
    const other = ` ${option}`.toLowerCase();
    const shared = [...option].filter((_, at) => letters.includes(other.slice(at, at + 2)));
    const share = shared.length / (name.length + option.length);
    if (share > bestShare) [best, bestShare] = [option, share];
  }
  return best;
}

/**
 * Warns of each option that a function does not take.
 * @param {string} caller The function's name.
 * @param {any} options
 * @param {string[]} known
 */
export function checkOptions(caller, options, known) {
  // A path or an array in place of the options would have a key for each item.
  if (options?.length) return warnOnce(`${caller} takes its options in an object.`);
  for (const name in options) {
    if (known.includes(name)) continue;
    const near = nearest(name, known);
    const advice = near ? `Did you mean "${near}"?` : `It takes ${known.join(', ')}.`;
    warnOnce(`${caller} has no option "${name}". ${advice}`);
  }
}
