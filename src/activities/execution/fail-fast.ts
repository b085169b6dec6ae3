import { relevantLines } from '../../domain/diagnosis/evidence.ts';
import { diagnoseLines } from '../../domain/diagnosis/index.ts';
import type { Diagnosis } from '../../domain/diagnosis/verdict.ts';
import { BelayError } from '../../domain/errors.ts';
import type { Problem } from '../../domain/proof/problem.ts';
import type { Spec } from '../../domain/spec.ts';

/** Failures of the node itself that do not pass by themselves. Any other waits for its deadline. */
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

/** A known failure must last this many polls, so that one unlucky line fails no node. */
const POLLS_TO_BE_SURE = 10;

/** Adds what the evidence says to a problem: the known failure, or else its most telling lines. */
export function diagnosed(problem: Problem, evidence: string[]): Problem {
  const diagnoses = diagnoseLines(evidence).filter(({ severity }) => severity === 'blocker');
  const known: Diagnosis | undefined = diagnoses.find(({ id }) => PERMANENT_FAILURES.has(id)) ?? diagnoses[0];
  if (!known) return { ...problem, seen: relevantLines(evidence) };
  const { id, cause, remedy, subject, seen } = known;
  return { ...problem, id, cause, remedy, subject, seen };
}

/** Ends a wait early once its problem has a known and lasting cause. */
export class FailFast {
  private suspect?: { id: string; since: number };

  constructor(private readonly spec: Spec) {}

  /** Passes the problem on, or throws the verdict. */
  watch(problem: Problem | undefined, kind: 'node-failed' | 'blocked' = 'node-failed'): Problem | undefined {
    // In a crash loop the cause shows in some looks only, so one without it clears nothing.
    if (problem?.id === undefined || !PERMANENT_FAILURES.has(problem.id)) return problem;
    const { message, id, ...details } = problem;
    if (this.suspect?.id !== id) this.suspect = { id, since: performance.now() };
    if (performance.now() - this.suspect.since < POLLS_TO_BE_SURE * this.spec.pollIntervalMs) return problem;
    throw new BelayError(kind, message, { id, ...details });
  }
}
