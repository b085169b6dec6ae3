import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, readdirSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { findTemporalProgram } from '../../../src/worker/temporal/program.ts';
import { StateFolder } from '../state-folder.ts';

const PLATFORM = `${process.platform}-${process.arch}`;
const sha256Of = (content: string | Buffer) => createHash('sha256').update(content).digest('hex');

/** Installs a program that says `from conda`, and notes the arguments that asked for it. */
const MICROMAMBA = `#!/bin/sh
PATH=/usr/bin:/bin
echo "$*" >"$0.asked"
while [ "$1" != --prefix ]; do shift; done
mkdir -p "$2/bin" && echo from conda >"$2/bin/temporal" && chmod +x "$2/bin/temporal"
`;

/** An empty cache, and nothing on PATH but our micromamba and what unpacks an archive. */
function bareMachine(): StateFolder {
  const folder = new StateFolder();
  mkdirSync(join(folder.scratch, 'bin'));
  folder.write('bin/micromamba', MICROMAMBA);
  for (const tool of ['tar', 'gzip']) {
    const path = execFileSync('sh', ['-c', `command -v ${tool}`], { encoding: 'utf8' }).trim();
    symlinkSync(path, join(folder.scratch, 'bin', tool));
  }
  vi.stubEnv('no_proxy', '127.0.0.1');
  vi.stubEnv('PATH', join(folder.scratch, 'bin'));
  vi.stubEnv('XDG_CACHE_HOME', join(folder.scratch, 'cache'));
  vi.stubEnv('BELAY_TEMPORAL_CLI', undefined);
  return folder;
}

/** Serves a release on loopback, and returns the pins that fit it and our micromamba. */
async function pinsOf(folder: StateFolder) {
  folder.write('temporal', `#!/bin/sh\necho from the release >'${folder.scratch}/ran'\n`);
  const archive = execFileSync('tar', ['-czf', '-', '-C', folder.scratch, 'temporal']);
  const server = createServer((_, response) => response.end(archive)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/temporal.tar.gz`;
  return {
    release: { url, sha256: sha256Of(archive) },
    conda: { build: 'b_0', sha256: sha256Of('from conda\n') },
  };
}

describe('the temporal program', () => {
  it('is taken from PATH before anything is installed', async () => {
    const onPath = bareMachine().write('bin/temporal', '');
    expect(await findTemporalProgram()).toBe(onPath);
  });

  it('comes from conda-forge into the cache, which beats PATH and yields to BELAY_TEMPORAL_CLI', async () => {
    const folder = bareMachine();
    const cached = await findTemporalProgram({ [PLATFORM]: await pinsOf(folder) });
    expect(cached).toContain(join(folder.scratch, 'cache', 'belay'));
    expect(readFileSync(cached, 'utf8')).toBe('from conda\n');
    expect(readFileSync(join(folder.scratch, 'bin/micromamba.asked'), 'utf8')).toContain(
      '--override-channels --channel conda-forge temporalio-cli=1.7.0=b_0',
    );
    expect(readdirSync(dirname(cached))).toEqual(['temporal']);

    folder.write('bin/temporal', '');
    expect(await findTemporalProgram()).toBe(cached);

    const chosen = folder.write('chosen', '');
    vi.stubEnv('BELAY_TEMPORAL_CLI', chosen);
    expect(await findTemporalProgram()).toBe(chosen);
  });

  it("comes from its release where conda-forge's is not the pinned one", async () => {
    const folder = bareMachine();
    const pin = await pinsOf(folder);
    pin.conda.sha256 = sha256Of('another');
    const cached = await findTemporalProgram({ [PLATFORM]: pin });
    execFileSync(cached);
    expect(readFileSync(join(folder.scratch, 'ran'), 'utf8')).toBe('from the release\n');
    expect(readdirSync(dirname(cached))).toEqual(['temporal']);
  });

  it('is neither run nor kept where no download is the pinned one', async () => {
    const folder = bareMachine();
    const pin = await pinsOf(folder);
    const sha256 = (pin.conda.sha256 = pin.release.sha256 = sha256Of('another'));
    await expect(findTemporalProgram({ [PLATFORM]: pin })).rejects.toMatchObject({
      details: {
        seen: [
          expect.stringMatching(`micromamba: the program does not have the SHA-256 ${sha256}$`),
          `its release: ${pin.release.url} does not have the SHA-256 ${sha256}`,
        ],
      },
    });
    expect(readdirSync(join(folder.scratch, 'cache/belay/temporal-1.7.0'))).toEqual([]);
    expect(existsSync(join(folder.scratch, 'ran'))).toBe(false);
  });

  it('is not downloaded for a platform that has no pin', async () => {
    const folder = bareMachine();
    await expect(findTemporalProgram({})).rejects.toMatchObject({
      details: {
        seen: [`belay knows no checksum of it for ${PLATFORM}`],
        remedy: expect.stringMatching(/^Install it/),
      },
    });
    expect(existsSync(join(folder.scratch, 'bin/micromamba.asked'))).toBe(false);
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
