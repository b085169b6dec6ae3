// The built command, on real file systems that a mount namespace of its own keeps from the rest of the machine.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it, onTestFinished } from 'vitest';
import { explainLocal } from '../../src/domain/local-errors.ts';
import { findTemporalProgram } from '../../src/worker/temporal/program.ts';

const MAIN = fileURLToPath(new URL('../../dist/client/main.js', import.meta.url));
const DEMO = 'belay demo --nodes 2 --faults none';
const NO_ACCOUNT = '--reuid=54321 --regid=54321 --clear-groups';
const FULL = ['its disk is full', 'Free some space on that disk, and try again.'];
const READ_ONLY = 'its file system is read-only, or a link on that path leads nowhere';
const ANOTHER_HOME = 'Set BELAY_HOME to a folder of your own that you can write to.';

const canMount = spawnSync('unshare', ['--mount', 'true']).status === 0;
const strangerCanRun =
  spawnSync('sh', ['-c', `setpriv ${NO_ACCOUNT} "$0" "$1" --version`, process.execPath, MAIN]).status === 0;

/** Runs a script in which `$D` is an empty folder, and returns its status and what it said from the error on. */
function failureOf(script: string, launcher = ['unshare', '--mount', 'sh']) {
  const D = mkdtempSync(join(tmpdir(), 'belay-local-'));
  chmodSync(D, 0o755);
  onTestFinished(() => rmSync(D, { recursive: true }));
  const [program = '', ...words] = launcher;
  const env = {
    PATH: process.env.PATH,
    HOME: D,
    D,
    NODE: process.execPath,
    MAIN,
    TEMPORAL_CONFIG_FILE: '/dev/null',
  };
  const whole = `belay() { $AS "$NODE" "$MAIN" "$@"; }; ${script}`;
  const { status, stderr } = spawnSync(program, [...words, '-ec', whole], {
    env,
    encoding: 'utf8',
    timeout: 80_000,
  });
  return [status, stderr.slice(Math.max(0, stderr.indexOf('error: '))).replaceAll(D, '$D')];
}

const said = (place: string, [reason, remedy]: string[]) =>
  `error: cannot use ${place}: ${reason}\n  next    ${remedy}\n`;

describe.runIf(process.platform === 'linux')('a full standard output', () => {
  it.each(['--help', 'list -o json'])('fails belay %s', (words) => {
    expect(failureOf(`belay ${words} >/dev/full`, ['sh'])).toEqual([
      1,
      said('standard output (/dev/full)', FULL),
    ]);
  });

  it.runIf(canMount)('fails a command whose output fits only in part', () => {
    expect(failureOf('mount -t tmpfs -o size=4k tmpfs $D; belay completion bash >$D/out')).toEqual([
      1,
      said('standard output ($D/out)', FULL),
    ]);
  });
});

describe.runIf(canMount)("the operator's machine", () => {
  it('is named where the disk of the state folder is full', async () => {
    const script = `mount -t tmpfs -o size=2200k,mode=700 tmpfs $D; export BELAY_TEMPORAL_CLI=${await findTemporalProgram()}`;
    expect(failureOf(`${script}; ${DEMO}`)).toEqual([
      1,
      said('the state folder $D/.local/state/belay', FULL),
    ]);
  });

  it('is named where HOME is read-only', () => {
    expect(failureOf(`mount -t tmpfs -o ro tmpfs $D; ${DEMO}`)).toEqual([
      2,
      said('the state folder $D/.local/state/belay', [READ_ONLY, ANOTHER_HOME]),
    ]);
  });

  it('is named where only the cache is read-only', () => {
    const script = `mkdir $D/.cache $D/bin; mount -t tmpfs -o ro tmpfs $D/.cache; PATH=$D/bin; ${DEMO}`;
    expect(failureOf(script)).toEqual([
      2,
      said('the cache folder $D/.cache/belay/temporal-1.7.0', [
        READ_ONLY,
        'Set XDG_CACHE_HOME to a folder that you can write to, or put `temporal` on PATH.',
      ]),
    ]);
  });

  it.runIf(strangerCanRun)('is named where the account may not write to HOME', () => {
    expect(failureOf(`AS='setpriv ${NO_ACCOUNT}'; ${DEMO}`)).toEqual([
      2,
      said('the state folder $D/.local/state/belay', ['this account has no permission', ANOTHER_HOME]),
    ]);
  });

  it.runIf(strangerCanRun).each(['unset HOME', 'HOME='])(
    'is named where there is no home, after %s',
    (change) => {
      expect(failureOf(`AS='setpriv ${NO_ACCOUNT}'; ${change}; belay list`)).toEqual([
        2,
        'error: this account has no home folder\n  next    Set HOME to the absolute path of a folder that you can write to.\n',
      ]);
    },
  );
});

it("takes no socket's error for trouble with a file", () => {
  const refused = Object.assign(new Error('connect EACCES'), { code: 'EACCES', syscall: 'connect' });
  expect(explainLocal(refused)).toBe(refused);
});
