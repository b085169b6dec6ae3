import { diagnoseLines } from '../diagnosis/index.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { RehearsalFailure } from '../facts/rehearsal.ts';
import type { Finding } from '../findings/finding.ts';
import { blocker } from './blocker.ts';
import { failureFinding } from './copy.ts';
import { ifNotRun } from './not-run.ts';

/** What went wrong when one node of each kind staged the upgrade in a scratch folder. */
export function checkRehearsal({ rehearsal }: ClusterState): Finding[] {
  const { failures = [], unpullable = [], refusals = [] } = rehearsal ?? {};
  const remedy = 'put the image into that registry, or load it onto the nodes';
  return [
    ...failures.flatMap(judge),
    ...refusals.map(({ node, version, ...failure }) =>
      failureFinding('in a dry run', node, version, failure),
    ),
    ...unpullable.map(({ node, image, said, version }) => ({
      ...blocker(
        'image-unpullable',
        `its runtime cannot pull ${image}, which it needs for ${version}`,
        remedy,
        node,
      ),
      subject: image,
      seen: [said],
    })),
  ];
}

function judge({ node, what, error, isVerdict }: RehearsalFailure): Finding[] {
  const { message, details } = error;
  const { seen = [] } = details;
  if (!isVerdict) return ifNotRun(error, what, node);
  const [known] = diagnoseLines(seen);
  const remedy = details.remedy ?? known?.remedy ?? 'fix that on every node like this one';
  const id = known?.id === 'glibc-too-old' ? known.id : 'staging-fails';
  return [
    {
      ...blocker(id, `${what}: ${message}`, remedy, node),
      cause: details.cause ?? known?.cause,
      subject: what,
      seen,
    },
  ];
}
