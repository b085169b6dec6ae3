/** Runs `kubeadm upgrade node` on a worker node as a dry run. A real run on copies of its files would still patch the Node. */
import { z } from 'zod';
import { asEvidence } from '../../../domain/diagnosis/evidence.ts';
import type { KubeadmRun } from '../../../domain/drivers/host.ts';
import { BelayError } from '../../../domain/errors.ts';
import type { ProgramFailure } from '../../../domain/facts/copy.ts';
import { FOR_ROOT_ONLY } from '../../host/preflight/kubelet-start.ts';
import type { Remote } from '../../host/remote.ts';
import { lines, text } from '../../host/shapes.ts';
import { kubeadmArguments } from './arguments.ts';

/** A reader is not root, and cannot call the runtime. belay's own checks judge the runtime's version. */
const AS_READER = ['IsPrivilegedUser', 'ContainerRuntimeVersion'];
/** The dry run was not set up, or the API did not answer. */
const NO_VERDICT =
  /^(mount|unshare|mkdir|ln): |connection refused|i\/o timeout|deadline exceeded|handshake timeout/;
const IDLE_TIMEOUT_MS = 120_000;
const MAX_LINES = 12;

export async function dryRun(remote: Remote, run: KubeadmRun): Promise<ProgramFailure | undefined> {
  const { status, line } = await remote.ask(
    ['dry_run_kubeadm', ...kubeadmArguments(run), ...alsoIgnoring(run, AS_READER)],
    z.object({ status: text, line: lines }),
    { idleTimeoutMs: IDLE_TIMEOUT_MS },
  );
  if (status === '0') return undefined;
  const seen = complaintIn(line);
  if (status !== '1' || seen.some((each) => FOR_ROOT_ONLY.test(each) || NO_VERDICT.test(each)))
    throw new BelayError('undecided', "kubeadm's dry run did not come to an end", { seen });
  return { program: 'kubeadm', what: 'refuses to go on', seen };
}

/** kubeadm refuses any other name beside `all`. */
export function alsoIgnoring({ ignorePreflightErrors }: KubeadmRun, checks: string[]): string[] {
  const ignoresAll = ignorePreflightErrors.some((name) => /^all$/i.test(name));
  return ignoresAll ? [] : [`--ignore-preflight-errors=${checks.join()}`];
}

/** kubeadm's own words: all from its first error on, without the advice that it adds to every error. */
export function complaintIn(log: string[]): string[] {
  const said = log.filter(
    (line) => line.trim() !== '' && !/--v=5|make a check non-fatal|Some fatal errors/.test(line),
  );
  const first = said.findIndex((line) => /^\s*(\[ERROR |error|\[[\w/-]+\] FATAL)/.test(line));
  return (first < 0 ? said.slice(-MAX_LINES) : said.slice(first, first + MAX_LINES)).map(asEvidence);
}
