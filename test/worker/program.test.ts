import { mkdirSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { findTemporalProgram } from '../../src/worker/temporal/program.ts';
import { StateFolder } from './state-folder.ts';

/** Installs a program that holds the arguments that asked for it. */
const MICROMAMBA = `#!/bin/sh
PATH=/usr/bin:/bin
asked="$*"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && echo "$asked" >"$2/bin/temporal" && chmod +x "$2/bin/temporal"
`;

/** An empty cache, and nothing on PATH but our micromamba. */
function bareMachine(): StateFolder {
  const folder = new StateFolder();
  mkdirSync(join(folder.scratch, 'bin'));
  folder.write('bin/micromamba', MICROMAMBA);
  vi.stubEnv('PATH', join(folder.scratch, 'bin'));
  vi.stubEnv('XDG_CACHE_HOME', join(folder.scratch, 'cache'));
  vi.stubEnv('BELAY_TEMPORAL_CLI', undefined);
  return folder;
}

describe('the temporal program', () => {
  it('is taken from PATH before anything is installed', async () => {
    const onPath = bareMachine().write('bin/temporal', '');
    expect(await findTemporalProgram()).toBe(onPath);
  });

  it('comes from conda-forge into the cache, which beats PATH and yields to BELAY_TEMPORAL_CLI', async () => {
    const folder = bareMachine();
    const cached = await findTemporalProgram();
    expect(cached).toContain(join(folder.scratch, 'cache', 'belay'));
    expect(readFileSync(cached, 'utf8')).toContain(
      '--override-channels --channel conda-forge temporalio-cli=',
    );
    expect(readdirSync(dirname(cached))).toEqual(['temporal']);

    folder.write('bin/temporal', '');
    expect(await findTemporalProgram()).toBe(cached);

    const chosen = folder.write('chosen', '');
    vi.stubEnv('BELAY_TEMPORAL_CLI', chosen);
    expect(await findTemporalProgram()).toBe(chosen);
  });

  it('is never another one when BELAY_TEMPORAL_CLI is wrong', async () => {
    const folder = bareMachine();
    folder.write('bin/temporal', '');
    vi.stubEnv('BELAY_TEMPORAL_CLI', join(folder.scratch, 'absent'));
    await expect(findTemporalProgram()).rejects.toMatchObject({
      kind: 'bad-input',
      message: expect.stringContaining('BELAY_TEMPORAL_CLI'),
    });
  });
});
