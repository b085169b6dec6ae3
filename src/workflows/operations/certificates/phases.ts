/** The cluster steps of a renewal and a rotation. */
import type { Activities } from '../../../activities/index.ts';
import { otherSide } from '../../../domain/certificates/rotation.ts';
import { count, listSome } from '../../../domain/format.ts';
import type { CertificatePhase } from '../../../domain/operations/certificates/steps.ts';
import type { ClusterStepContext } from '../../../domain/rollout/cluster-steps.ts';
import type { ClusterChanges } from '../../../domain/rollout/rollout.ts';
import { BATCH_SIZE } from '../../../domain/rollout/schedule.ts';
import { activitiesFor, errorRecordOf } from '../../activities.ts';
import { announce, askPerson, changesOf, failChange, finishChange } from '../../rollout/cluster-changes.ts';

type PhaseOf<Kind> = Extract<CertificatePhase, { kind: Kind }>;

/** Returns what a person must do first, if anything. */
type Work<Phase> = (
  phase: Phase,
  activities: Activities,
  context: ClusterStepContext,
) => Promise<ClusterChanges['asks']> | Promise<void>;

const MAX_NAMED = 30;

export const CERTIFICATE_PHASE_RUNNERS = {
  'await-certificates': change('looking for the answers of the external CA', awaitAnswers),
  'create-ca': change(
    'giving each control-plane node both CAs',
    (phase: PhaseOf<'create-ca'>, { createCa }, { task }) => createCa(task, phase),
  ),
  'publish-ca': change(
    "publishing the cluster's CA",
    (phase: PhaseOf<'publish-ca'>, { publishCa }, { task }) => publishCa(task, phase),
  ),
  'confirm-drop': change('looking for who needs the CA that is to go', confirmDrop),
  'mark-trust': change('recording the stage', (phase: PhaseOf<'mark-trust'>, { markTrust }, { task }) =>
    markTrust(task, phase),
  ),
  'remove-rotation': change(
    'removing the CA that has gone',
    (phase: PhaseOf<'remove-rotation'>, { removeRotation }, { task }) => removeRotation(task, phase),
  ),
};

function change<Phase>(
  doing: string,
  work: Work<Phase>,
): (phase: Phase, context: ClusterStepContext) => Promise<undefined> {
  return async (phase, context) => {
    announce(context, doing);
    try {
      const asks = await (work(
        phase,
        activitiesFor(context.task.spec, 'certificates', doing),
        context,
      ) as Promise<ClusterChanges['asks']>);
      if (asks) askPerson(context, asks);
      else finishChange(context);
    } catch (error) {
      failChange(context, errorRecordOf(error));
    }
  };
}

async function awaitAnswers(
  _: unknown,
  activities: Activities,
  { task, visits }: ClusterStepContext,
): Promise<ClusterChanges['asks']> {
  const hosts = visits
    .filter(({ index, visitsToHost }) => visitsToHost[0] === index)
    .map(({ node, nodePlan }) => ({ node, nodePlan }));
  const open: string[] = [];
  for (let at = 0; at < hosts.length; at += BATCH_SIZE)
    open.push(...(await activities.findOpenRequests(task, hosts.slice(at, at + BATCH_SIZE))));
  if (open.length === 0) return undefined;
  return {
    message: `the external CA has still to answer ${count(open.length, 'request')}`,
    seen: shortened(open),
    remedy:
      'Have each signed with its names and usages, and put the certificate beside it, with .crt in place of .csr.',
  };
}

/** The first look always pauses. A later one pauses again only for what would break the rotation itself. */
async function confirmDrop(
  phase: PhaseOf<'confirm-drop'>,
  activities: Activities,
  context: ClusterStepContext,
): Promise<ClusterChanges['asks']> {
  const { task, visits } = context;
  const going = `the ${otherSide(phase.to)} CA`;
  const { holders, nodes, isOwnAccessAffected } = await activities.findCaHolders(task, phase);
  const planned = new Set(visits.map(({ node }) => node.name));
  const missed = nodes.filter((name) => !planned.has(name));
  if (missed.length > 0) {
    const again = phase.to === 'old' ? 'belay certs rotate-ca --back' : 'belay certs rotate-ca';
    return {
      message: `${listSome(missed)} joined meanwhile, and may need ${going}`,
      remedy: `Plan the rest again: ${again}`,
    };
  }
  const hasNamedHolders = changesOf(context).asks?.seen !== undefined;
  if (hasNamedHolders && !isOwnAccessAffected) return undefined;
  const own = isOwnAccessAffected ? ["belay's own kubeconfig, without which it cannot go on"] : [];
  return {
    message: `the last stage drops ${going}, and all that still needs it will then fail`,
    seen: shortened([...own, ...holders, 'any kubeconfig elsewhere, as of people and pipelines']),
    remedy:
      'Replace these. /etc/kubernetes/admin.conf on a control-plane node works both before and after the last stage.',
  };
}

function shortened(lines: string[]): string[] {
  return lines.length > MAX_NAMED
    ? [...lines.slice(0, MAX_NAMED), `and ${lines.length - MAX_NAMED} more`]
    : lines;
}
