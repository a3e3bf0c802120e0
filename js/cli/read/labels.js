import { linesOf } from '../../text/cells.js';
import { parseLabels } from '../../text/labels.js';
import { inputError } from '../terminal.js';
import { at, checkedText } from './rows.js';
import { Source } from './source.js';

/**
 * The names of the classes in the file of `--labels`.
 * @param {import('../flags.js').Flags} flags
 */
export async function readLabels(flags) {
  const source = new Source(flags.labels);
  let text = '';
  for await (const piece of source.text(flags.encoding)) text += piece;
  return at(source, '', () => {
    linesOf(text).forEach(checkedText);
    const names = parseLabels(text);
    if (!names.length) throw inputError('it holds no class names.');
    return names;
  });
}
