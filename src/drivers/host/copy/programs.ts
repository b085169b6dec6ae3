/** Starts the copy's programs, and judges whether they come up. */
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { asEvidence, relevantLines } from '../../../domain/diagnosis/evidence.ts';
import { firstFailureIn } from '../../../domain/diagnosis/first-failure/index.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { ProgramFailure } from '../../../domain/facts/copy.ts';
import { formatDuration } from '../../../domain/format.ts';
import { quote } from '../../ssh/quote.ts';
import type { NodeApi, Response } from '../node-api.ts';
import type { Remote } from '../remote.ts';
import { lines, text } from '../shapes.ts';
import type { Launch } from './manifest.ts';

const POLL_MS = 250;
const START_MS = 120_000;
/** How long a component may refuse its probes. A new API server does so until it has read its RBAC rules. */
const REFUSED_MS = 20_000;
const KILLED = 137;

/** Repeats the look until it gives an answer. Undefined if it has given none by the deadline. */
export async function poll<Answer>(
  { signal }: Remote,
  deadlineMs: number,
  look: () => Promise<Answer | undefined>,
): Promise<Answer | undefined> {
  const end = performance.now() + deadlineMs;
  for (;;) {
    const answer = await look();
    if (answer !== undefined || performance.now() > end) return answer;
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** The exit status of the program in this root, if it has ended. */
export async function statusOf(remote: Remote, root: string): Promise<number | undefined> {
  const { status } = await remote.ask(
    ['inspect_root', root],
    z.object({ status: text.transform(Number).optional() }),
  );
  if (status === KILLED)
    throw new BelayError('undecided', 'the copy ran out of the memory that belay gives it');
  return status;
}

export async function logOf(remote: Remote, root: string): Promise<string[]> {
  return (await remote.ask(['root_log', root], z.object({ line: lines }))).line;
}

/** Starts the component in place of the one that runs, and waits until it passes its probes. */
export async function startComponent(
  remote: Remote,
  api: NodeApi,
  launch: Launch,
  files: 'running' | 'target',
): Promise<ProgramFailure | undefined> {
  const { component } = launch;
  const data = (component === 'etcd' && launch.flag('data-dir')) || '';
  const mounts = launch.mounts.filter(([, to]) => to !== data).flat();
  await remote.call(['start_component', component, files, data, ...mounts], { input: quote(launch.words) });

  let last: string[] = [];
  let refusedSince: number | undefined;
  const waitedMs = START_MS * (await remote.slowness());
  const ending = await poll(remote, waitedMs, async () => {
    const status = await statusOf(remote, component);
    if (status !== undefined) return { what: `exits with status ${status}`, seen: [] };
    const failing = await failingProbes(api, launch);
    if (failing.length === 0) return 'up';
    last = failing.flatMap(describe);
    const isRefused = failing.some(([, { status }]) => status === 401 || status === 403);
    refusedSince = isRefused ? (refusedSince ?? performance.now()) : undefined;
    const refusedMs = performance.now() - (refusedSince ?? Infinity);
    return refusedMs > REFUSED_MS ? { what: "refuses the kubelet's probes", seen: last } : undefined;
  });
  if (ending === 'up') return undefined;
  const { what, seen } = ending ?? {
    what: `does not pass its probes in ${formatDuration(waitedMs)}`,
    seen: last,
  };
  const log = await logOf(remote, component);
  const decisive = firstFailureIn(log)?.line;
  return {
    program: component,
    what,
    seen: [...seen, ...(decisive === undefined ? relevantLines(log) : [decisive])],
    waitedMs: ending ? undefined : waitedMs,
  };
}

async function failingProbes(
  api: NodeApi,
  { component, probes, address }: Launch,
): Promise<[string, Response][]> {
  const own = component === 'kube-apiserver' ? ['/readyz'] : [];
  const urls = [...own, ...(probes.length > 0 ? probes : [address])];
  const answers = await api.askEach(urls, (url) => ({ url, accept: '*/*' }));
  return answers.filter(([url, response]) => {
    // Any answer passes a TCP probe.
    if (probes.length === 0 && url === address) return response.status === 0;
    return !passes(response);
  });
}

/** A KMS plugin is outside the copy, so its checks cannot pass there. */
function passes({ status, text }: Response): boolean {
  const failed = failedChecksIn(text);
  return (
    (status >= 200 && status < 400) || (failed.length > 0 && failed.every((name) => name.startsWith('kms-')))
  );
}

function failedChecksIn(text: string): string[] {
  return text.match(/(?<=^\[-\])\S+/gm) ?? [];
}

function describe([url, { status, text }]: [string, Response]): string {
  const failed = failedChecksIn(text);
  return asEvidence(
    `${url} answers ${status || 'nothing'}${failed.length > 0 ? `: ${failed.join(', ')} failed` : ''}`,
  );
}
