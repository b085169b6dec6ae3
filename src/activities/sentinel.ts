import { diagnoseLines, type Diagnosis } from '../domain/diagnosis/index.ts';
import { BelayError } from '../domain/errors.ts';
import { tellingLines } from '../domain/evidence.ts';
import type { Spec } from '../domain/spec.ts';
import type { Objection } from '../domain/proof/problem.ts';

/** Failures of the node itself that do not pass by themselves. Any other waits for its deadline. */
const HOPELESS = new Set([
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

/** Adds what the evidence says to an objection: the known failure, or else its most telling lines. */
export function diagnosed(objection: Objection, evidence: string[]): Objection {
  const diagnoses = diagnoseLines(evidence).filter(({ severity }) => severity === 'blocker');
  const known: Diagnosis | undefined = diagnoses.find(({ id }) => HOPELESS.has(id)) ?? diagnoses[0];
  if (!known) return { ...objection, seen: tellingLines(evidence) };
  const { id, cause, remedy, subject, seen } = known;
  return { ...objection, id, cause, remedy, subject, seen };
}

/** Ends a wait early once its objection has a known and lasting cause. */
export class Sentinel {
  private suspect?: { id: string; since: number };

  constructor(private readonly spec: Spec) {}

  /** Passes the objection on, or throws the verdict. */
  watch(
    objection: Objection | undefined,
    kind: 'node-failed' | 'blocked' = 'node-failed',
  ): Objection | undefined {
    // In a crash loop the cause shows in some looks only, so one without it clears nothing.
    if (objection?.id === undefined || !HOPELESS.has(objection.id)) return objection;
    const { message, id, ...details } = objection;
    if (this.suspect?.id !== id) this.suspect = { id, since: performance.now() };
    if (performance.now() - this.suspect.since < POLLS_TO_BE_SURE * this.spec.pollIntervalMs)
      return objection;
    throw new BelayError(kind, message, { id, ...details });
  }
}
