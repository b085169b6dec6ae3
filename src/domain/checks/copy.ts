/** What the upgrade did to a copy of the control plane. */
import { diagnoseLines } from '../diagnosis/index.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { HopOnCopy, ProgramFailure, UnreadableKind } from '../facts/copy.ts';
import type { Finding } from '../findings/finding.ts';
import { blocker } from './blocker.ts';
import { ifNotRun } from './not-run.ts';
import { checkObjectChanges } from './object-changes.ts';

export function checkCopy({ copy, rehearsal }: ClusterState): Finding[] {
  if (!copy) return [];
  const { node, hops, notRun } = copy;
  if (notRun?.details.id === 'rehearsal-fails') {
    const { seen, remedy = '' } = notRun.details;
    return [{ ...blocker('rehearsal-fails', notRun.message, remedy, node), subject: 'etcdctl', seen }];
  }
  return [
    ...hops.flatMap((hop) => [
      ...(hop.failure
        ? [failureFinding('on a copy of the control plane', node, hop.version, hop.failure)]
        : []),
      ...(hop.refusals ?? [])
        // The node's own dry run has said so.
        .filter((each) => !rehearsal?.refusals?.some((other) => other.node === each.node))
        .map((each) => failureFinding("with copies of the node's files", each.node, hop.version, each)),
      ...hop.unreadable
        .filter((kind) => isFirst(hops, hop, kind))
        .map((kind) => unreadableFinding(node, hop, kind)),
      ...checkObjectChanges(hop),
    ]),
    ...ifNotRun(notRun, 'the upgrade, on a copy of the control plane', node),
  ];
}

function isFirst(hops: HopOnCopy[], hop: HopOnCopy, { resource }: UnreadableKind): boolean {
  return hops.find(({ unreadable }) => unreadable.some((kind) => kind.resource === resource)) === hop;
}

export function failureFinding(
  where: string,
  node: string,
  version: string,
  failure: ProgramFailure,
): Finding {
  const { program, what, seen } = failure;
  const [known] = diagnoseLines(seen);
  const message = `${where}, ${program} ${what} in the upgrade to ${version}`;
  const remedy = known?.remedy ?? `correct what ${program} names, and plan again`;
  return {
    ...blocker('rehearsal-fails', message, remedy, node),
    subject: program,
    cause: known?.cause,
    seen,
  };
}

function unreadableFinding(node: string, { version }: HopOnCopy, kind: UnreadableKind): Finding {
  const { resource: subject, why, said } = kind;
  const common = { subject, seen: [said] };
  switch (why) {
    case 'error': {
      const message = `once restarted, the API server cannot read the stored ${subject}`;
      const remedy =
        "if the API server's encryption file has changed, put the old keys back beside the new ones; otherwise delete or rewrite the object that it names";
      return { ...blocker('objects-unreadable', message, remedy, node), ...common };
    }
    case 'not-served': {
      const message = `the cluster has ${subject}, which ${version} does not serve`;
      const remedy = 'delete them, or enable the API version that has them with --runtime-config';
      return { id: 'objects-not-served', severity: 'warning', message, remedy, ...common };
    }
    case 'outside': {
      const message = `whether the stored ${subject} can be read: not checked, as that needs a service outside the copy`;
      return { id: 'check-not-run', severity: 'info', message, remedy: 'none needed', ...common };
    }
  }
}
