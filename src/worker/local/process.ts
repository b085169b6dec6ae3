import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { BelayError } from '../../domain/errors.ts';
import { waitFor } from './wait.ts';

const KILL_TIMEOUT_MS = 10_000;
const PS_TIMEOUT_MS = 30_000;

/** Identifies one process uniquely. A pid alone does not: after a reboot another program may have it. */
export interface ProcessId {
  pid: number;
  /** The process's start time, in the OS's own format. */
  birth: string;
}

export function identify(pid: number | undefined): ProcessId {
  const birth = pid === undefined ? undefined : birthOf(pid);
  if (pid === undefined || birth === undefined) throw new Error('the process exited as soon as it started');
  return { pid, birth };
}

export function isRunning({ pid, birth }: ProcessId): boolean {
  return birthOf(pid) === birth;
}

/**
 * For a loop that saw the process moments ago, too recently for its pid to be reused. On systems without /proc, this
 * avoids running `ps` several times a second.
 */
export function isStillRunning(id: ProcessId): boolean {
  return process.platform === 'linux' ? isRunning(id) : exists(id.pid);
}

/** Sends SIGTERM, then SIGKILL after the grace period, and returns once the process is gone. */
export async function endProcess(id: ProcessId, graceMs: number): Promise<void> {
  const isGone = (): boolean => !isRunning(id);
  if (graceMs > 0) {
    signal(id, 'SIGTERM');
    if (await waitFor(graceMs, isGone)) return;
  }
  signal(id, 'SIGKILL');
  if (await waitFor(KILL_TIMEOUT_MS, isGone)) return;
  throw new BelayError('blocked', `process ${id.pid} is still running after SIGKILL`, {
    remedy: 'It may be stuck on the disk that holds the state folder. Try again once it has gone.',
  });
}

function signal(id: ProcessId, name: NodeJS.Signals): void {
  try {
    if (isRunning(id)) process.kill(id.pid, name);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

function birthOf(pid: number): string | undefined {
  return process.platform === 'linux' ? birthFromProc(pid) : birthFromPs(pid);
}

function birthFromProc(pid: number): string | undefined {
  let stat;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ESRCH') return undefined;
    throw error;
  }
  // The program's name, in brackets, may hold anything. See proc(5) for the fields after it.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, threads, startTicks = ''] = [fields[0], fields[17], fields[19]];
  // A zombie holds its ports and files until its last thread has ended. After that it counts as gone.
  if (state === 'X' || (state === 'Z' && Number(threads) <= 1)) return undefined;
  return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()}+${startTicks}`;
}

/** A failed `ps` does not prove that the process is gone, so `exists` asks the kernel. */
function birthFromPs(pid: number): string | undefined {
  if (!exists(pid)) return undefined;
  const words = ['-o', 'state=', '-o', 'lstart=', '-p', String(pid)];
  const { status, stdout, stderr, error } = spawnSync('/bin/ps', words, {
    encoding: 'utf8',
    env: { LC_ALL: 'C', TZ: 'UTC' },
    timeout: PS_TIMEOUT_MS,
  });
  const [state, ...start] = status === 0 ? stdout.trim().split(/\s+/) : [];
  if (state) return state.startsWith('Z') ? undefined : start.join('-');
  if (!exists(pid)) return undefined;
  throw new BelayError('undecided', `/bin/ps does not say when process ${pid} began`, {
    seen: [error?.message ?? stderr.trim()].filter(Boolean),
    remedy: 'belay needs it to recognise its own background processes. Check that it runs, and try again.',
  });
}

function exists(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ESRCH' || code === 'EPERM') return code === 'EPERM';
    throw error;
  }
}
