import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ScriptRun } from '../../domain/drivers/integrations.ts';
import type { JobState } from '../../domain/drivers/job.ts';
import { BelayError, messageOf } from '../../domain/errors.ts';
import { linesWithoutPrivateKeys } from '../../domain/diagnosis/redaction.ts';
import { abortAfter } from '../../files/timeout.ts';

/**
 * Descriptor 3 closes when the Temporal worker is done with the script, or dies. The wrapper then removes the scratch
 * folder and kills the script's process group. Given a grace period, it sends SIGTERM first.
 */
const WRAPPER = [
  '(trap "" TERM; read -r _ <&3; rm -rf -- "$2"; [ -z "$3" ] || { kill -TERM 0; sleep "$3"; }; kill -KILL 0) >/dev/null 2>&1',
  'exec sh -ec "$1" 2>&1 3<&-',
].join(' & ');
const MAX_CHARACTERS = 100_000;
const LONGEST_LINE = 1000;
/** A process that has left the group may hold the output open for ever. */
const OUTPUT_GRACE_MS = 1000;

interface Launch extends Omit<ScriptRun, 'variables' | 'secrets'> {
  /** A variable that is undefined here is not inherited either. */
  variables: Record<string, string | undefined>;
  /** A folder that must not outlast the Temporal worker. */
  scratch?: string;
  graceSeconds?: number;
}

export async function runScript(
  { script, folder, variables, timeoutMs, scratch = '', graceSeconds }: Launch,
  secrets: string[],
  signal: AbortSignal,
): Promise<JobState> {
  if (folder !== undefined) await requireFolder(folder);
  signal.throwIfAborted();
  const child = spawn('sh', ['-c', WRAPPER, 'belay', script, scratch, String(graceSeconds ?? '')], {
    cwd: folder,
    env: { ...process.env, ...variables },
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
  });
  let said = '';
  let isCut = false;
  child.stdout?.setEncoding('utf8').on('data', (chunk: string) => {
    isCut ||= said.length + chunk.length > MAX_CHARACTERS;
    said = (said + chunk).slice(-MAX_CHARACTERS);
  });
  const closed = new Promise((resolve) => child.once('close', resolve));

  const overdue = abortAfter(timeoutMs);
  let state: JobState['state'] = 'timed-out';
  try {
    const [status] = (await once(child, 'exit', { signal: AbortSignal.any([signal, overdue]) })) as [number];
    state = status === 0 ? 'succeeded' : 'failed';
  } catch (error) {
    signal.throwIfAborted();
    if (!overdue.aborted)
      throw new BelayError('blocked', `cannot run sh on the Temporal worker: ${messageOf(error)}`);
  } finally {
    child.stdio[3]?.destroy();
    await Promise.race([closed, sleep(OUTPUT_GRACE_MS, undefined, { ref: false })]);
    child.stdout?.destroy();
  }
  return { state, output: linesOf(said, isCut, secrets) };
}

/** Throws if the folder is missing. Run elsewhere, a relative path would fail or find another script. */
async function requireFolder(folder: string): Promise<void> {
  const cause = await stat(folder).then(
    (stats) => (stats.isDirectory() ? undefined : 'ENOTDIR'),
    (error: unknown) => (error as NodeJS.ErrnoException).code ?? messageOf(error),
  );
  if (cause === undefined) return;
  throw new BelayError(
    'blocked',
    `the Temporal worker has no folder ${folder} to run the command in (${cause})`,
    {
      remedy: "put that folder on the Temporal worker's machine, or a link to where it is now",
    },
  );
}

/** Redacts secrets. If the output was truncated, its first line is dropped, as it may hold the end of a secret. */
function linesOf(said: string, isCut: boolean, secrets: string[]): string[] {
  const clean = secrets.reduce((text, secret) => text.replaceAll(secret, '[redacted]'), said).trimEnd();
  const lines = clean === '' ? [] : clean.split('\n').slice(isCut ? 1 : 0);
  return linesWithoutPrivateKeys(lines).map((line) => line.slice(0, LONGEST_LINE));
}
