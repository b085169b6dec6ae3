import type { Role } from '../../domain/plan.ts';
import type { NodeStatus, UpgradeState } from '../../domain/status.ts';
import { STEPS, STEP_TITLES, type Step } from '../../domain/steps.ts';
import type { Failure, VisitProgress } from '../../domain/visit.ts';
import type { UpgradeView } from '../upgrades/view.ts';
import type { Tone } from './text.ts';

export const STATE_TONES: Record<UpgradeState, Tone> = {
  starting: 'busy',
  running: 'busy',
  pausing: 'warn',
  paused: 'warn',
  halting: 'bad',
  halted: 'bad',
  aborting: 'warn',
  done: 'good',
  incomplete: 'warn',
  aborted: 'warn',
  failed: 'bad',
};

/** A worker is drained before kubeadm runs on it, and its count should not go backwards. */
const WORKER_SWAPS: Partial<Record<Step, Step>> = { kubeadm: 'drain', drain: 'kubeadm' };

export function stepNumber(step: Step, role: Role): number {
  return STEPS.indexOf((role === 'worker' ? WORKER_SWAPS[step] : undefined) ?? step) + 1;
}

/** `5/10 cordon and drain`, or `back: start kubelet`. */
export function describeStep({ step, goingBack }: VisitProgress, role: Role): string {
  return `${goingBack ? 'back:' : `${stepNumber(step, role)}/${STEPS.length}`} ${STEP_TITLES[step]}`;
}

export function failureOf({ outcome }: NodeStatus): Failure | undefined {
  return outcome && 'failure' in outcome ? outcome.failure : undefined;
}

export function describeFailure({ step, message }: Failure): string {
  return `${STEP_TITLES[step]}: ${message}`;
}

/** Undefined where belay cannot vouch for it. */
export function kubeletOf(node: NodeStatus, { header }: UpgradeView): string | undefined {
  const { state, outcome } = node;
  if (state === 'done') return header.to;
  if (outcome?.result === 'rolled-back') return outcome.kubeletVersion;
  const unproved = outcome?.result === 'failed' && outcome.left === 'unproved';
  return state === 'active' || unproved ? undefined : node.kubeletFrom;
}
