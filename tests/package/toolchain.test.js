// .ci/fetch on a machine with no emcc and no conda. Git is pointed at a stand-in for emsdk, on disk.
import assert from 'node:assert/strict';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { findProgram } from '../support/browser.js';
import { ROOT } from '../support/digits.js';
import { run, scratchFolder } from './project.js';

const VERSION = '3.1.58';
const TOOLS = ['bin/llvm-nm', 'emscripten/emar', 'emscripten/em-config', 'emscripten/emcc'];

/** It lays out what the real one does, and its tools work only once it is activated. */
const EMSDK = `#!/bin/sh
cd "$(dirname "$0")"
case "$*" in
"install ${VERSION}")
  [ -z "$IS_OFFLINE" ] || exit 1
  mkdir -p upstream/bin upstream/emscripten
  for tool in ${TOOLS.join(' ')}; do
    printf '#!/bin/sh\\n[ -f "$(dirname "$0")/../../.emscripten" ] && echo %s "$@"' $tool >upstream/$tool
    chmod +x upstream/$tool
  done ;;
"activate ${VERSION}") [ -d upstream ] && : >.emscripten ;;
*) exit 1 ;;
esac
`;

async function bareMachine() {
  const repository = scratchFolder();
  writeFileSync(join(repository, 'emsdk'), EMSDK, { mode: 0o755 });
  const git = (...args) => run(repository, 'git', args);
  await git('init');
  await git('add', '.');
  await git('-c', 'user.name=test', '-c', 'user.email=', 'commit', '--no-gpg-sign', '-m', 'Test');
  await git('tag', '--no-sign', VERSION);

  const PATH = scratchFolder();
  for (const name of ['bash', 'basename', 'chmod', 'dirname', 'git', 'mkdir']) {
    symlinkSync(findProgram(`${name.toUpperCase()}_PATH`, [name]), join(PATH, name));
  }
  writeFileSync(join(PATH, 'python3'), '', { mode: 0o755 }); // Only the real emsdk runs it.
  return {
    PATH,
    GIT_ALLOW_PROTOCOL: 'file',
    GIT_CONFIG_COUNT: '1',
    GIT_CONFIG_KEY_0: `url.${pathToFileURL(repository)}.insteadOf`,
    GIT_CONFIG_VALUE_0: 'https://github.com/emscripten-core/emsdk.git',
  };
}

test('Emscripten comes through emsdk, and a failed try can be made again', async () => {
  const [env, folder] = [await bareMachine(), scratchFolder()];
  const fetch = (more) =>
    run(folder, 'bash', [join(ROOT, '.ci/fetch'), 'emscripten', 'my tools/em'], {
      ...env,
      ...more,
    });
  const bin = join(folder, 'my tools/em/bin');

  await assert.rejects(fetch({ GIT_CONFIG_COUNT: '0' }), /Cannot fetch Emscripten/);
  await assert.rejects(fetch({ IS_OFFLINE: '1' }), /Cannot fetch Emscripten/);
  assert(!existsSync(join(bin, 'emcc')), 'make would take it for done');

  await fetch();
  for (const tool of TOOLS) {
    assert.equal(await run(folder, join(bin, tool.split('/')[1]), ['-v']), `${tool} -v\n`);
  }
});
