import { relevantLines } from '../../domain/diagnosis/evidence.ts';
import { firstFailureIn } from '../../domain/diagnosis/first-failure/index.ts';
import { diagnoseLines } from '../../domain/diagnosis/index.ts';
import type { Diagnosis } from '../../domain/diagnosis/verdict.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import type { Spec } from '../../domain/spec.ts';

/** Node failures that do not go away by themselves. Any other failure waits for its deadline. */
const PERMANENT_FAILURES = new Set([
  'oci-runtime-switched',
  'oci-runtime-missing',
  'runtime-not-restarted',
  'kubepods-slice-missing',
  'kubelet-before-runtime',
  'containers-orphaned',
  'containerd-config-rejected',
  'containerd-shim-mismatch',
  'cri-api-unsupported',
  'cgroup-driver-mismatch',
  'cgroup-v1-refused',
  'feature-gate-removed',
  'flag-removed',
  'glibc-too-old',
  'kubelet-checkpoint-rejected',
]);

/** A known failure must last this many polls, so a single stray log line does not fail a node. */
const POLLS_TO_BE_SURE = 10;

/** Adds to a problem the known failure that the log lines show, or else who failed first, and the relevant lines. */
export function diagnosed(problem: Problem, evidence: string[]): Problem {
  const diagnoses = diagnoseLines(evidence).filter(({ severity }) => severity === 'blocker');
  const known: Diagnosis | undefined = diagnoses.find(({ id }) => PERMANENT_FAILURES.has(id)) ?? diagnoses[0];
  if (!known) {
    const first = firstFailureIn(evidence)?.component;
    return { ...problem, ...(first && { cause: `${first} failed first` }), seen: relevantLines(evidence) };
  }
  const { id, cause, remedy, subject, seen } = known;
  return { ...problem, id, cause, remedy, subject, seen };
}

/** Ends a wait early once its problem has a known and lasting cause. */
export class FailFast {
  private suspect?: { id: string; since: number };

  constructor(private readonly spec: Spec) {}

  /** Returns the problem, or throws once its permanent failure has lasted long enough. */
  watch(problem: Problem | undefined, kind: 'node-failed' | 'blocked' = 'node-failed'): Problem | undefined {
    // In a crash loop only some looks show the cause, so a look without it does not reset the timer.
    if (problem?.id === undefined || !PERMANENT_FAILURES.has(problem.id)) return problem;
    const { message, id, ...details } = problem;
    if (this.suspect?.id !== id) this.suspect = { id, since: performance.now() };
    if (performance.now() - this.suspect.since < POLLS_TO_BE_SURE * this.spec.pollIntervalMs) return problem;
    throw new BelayError(kind, message, { id, ...details });
  }
}
