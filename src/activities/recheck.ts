import { checkProspect } from '../domain/checks/nodes.ts';
import { withOverrides } from '../domain/checks/overrides.ts';
import { BelayError, expected, isOutage } from '../domain/errors.ts';
import type { Prospect } from '../domain/prospect.ts';
import { canRehearse, kubeletTrialOf } from '../domain/rehearsal.ts';
import type { Assignment } from '../domain/visit.ts';
import type { Attempt } from './attempt.ts';
import type { Finding } from '../domain/findings/finding.ts';

/** Runs a node's own checks again before it is changed, as days may have passed since the plan. */
export async function recheck(attempt: Attempt, assignment: Assignment): Promise<void> {
  const findings = (await unlessUnreadable(attempt, findingsNow(attempt, assignment))) ?? [];
  const [first, ...others] = withOverrides(findings, assignment.spec.ignore).filter(
    ({ severity }) => severity === 'blocker',
  );
  if (!first) return;
  const { id, message, seen = [], remedy } = first;
  throw new BelayError('blocked', message, {
    id,
    seen: [...seen, ...others.map((other) => other.message)],
    remedy,
  });
}

/** What the plan could not check either must not halt an upgrade whose owner has read that and gone on. */
function unlessUnreadable<Result>(attempt: Attempt, check: Promise<Result>): Promise<Result | undefined> {
  return check.catch((error: unknown) => {
    if (isOutage(error)) throw error;
    attempt.note(`not checked again: ${expected(error).message}`);
    return undefined;
  });
}

async function findingsNow(attempt: Attempt, { node, profile, spec }: Assignment): Promise<Finding[]> {
  const { world } = attempt;
  const host = world.host(node, 'inspect');
  const [facts, conditions, configs] = await Promise.all([
    host.facts(),
    host.preflight.conditions(spec.kubeadm.patches),
    profile.kubeadm && world.cluster.outlook.kubeadmConfigs().catch(() => undefined),
  ]);
  const prospect: Prospect = {
    name: node.name,
    facts,
    conditions,
    profile,
    spec,
    configs,
    verdicts: [],
    isStaged: true,
  };
  // Without its ConfigMap, what kubeadm is about to drop would count against the node.
  const [trial] = canRehearse(prospect) && (configs ?? !profile.kubeadm) ? kubeletTrialOf(prospect) : [];
  if (!trial) return checkProspect(prospect);
  const rejections = await unlessUnreadable(
    attempt,
    host.preflight.tryOut(trial, profile.kubeadm ? 'target' : 'current'),
  );
  return checkProspect({ ...prospect, verdicts: rejections ? [{ trial, rejections }] : [] });
}
