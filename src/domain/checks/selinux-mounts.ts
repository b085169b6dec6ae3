/** From 1.37 the kubelet mounts a volume with one pod's SELinux label, which locks out pods with another label. */
import { podName } from '../drain/drain.ts';
import { unlessFailed } from '../errors.ts';
import type { ClusterState } from '../facts/cluster-state.ts';
import type { Pod, SeLinuxLabel } from '../facts/cluster.ts';
import type { LabelledMounts } from '../facts/labelled-mounts.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { minorOf } from '../version.ts';

const FIRST_MINOR = 37;
const OPT_OUT = 'set securityContext.seLinuxChangePolicy: Recursive';

/** Whether the upgrade takes any SELinux node to FIRST_MINOR or later. */
export function bringsLabelledMounts(state: ClusterState): boolean {
  const { to } = state.spec;
  if (to === undefined || minorOf(to) < FIRST_MINOR) return false;
  return nodesToVisit(state).some(
    ({ host, kubeletVersion }) =>
      unlessFailed(host?.conditions)?.hasSeLinux === true && minorOf(kubeletVersion) < FIRST_MINOR,
  );
}

export function checkLabelledMounts({ drivers, claims }: LabelledMounts, pods: Pod[]): Finding[] {
  if (drivers.length === 0) return [];
  const affected = new Set(claims);
  const uses = pods
    .filter(({ finished }) => !finished)
    .flatMap((pod) =>
      pod.claims.map((name) => ({ pod, claim: `${pod.namespace}/${name}`, label: pod.mountLabels?.[name] })),
    )
    .filter(({ claim }) => affected.has(claim));
  // Pods on different nodes count too, since a drain may bring them together.
  const conflicts = [...groupedBy(uses, ({ claim }) => claim)]
    .filter(([, sharing]) => conflict(sharing.map(({ label }) => label)))
    .map(([claim, sharing]): Finding => ({
      id: 'selinux-volume-shared',
      severity: 'warning',
      subject: claim,
      message: `${listSome(sharing.map(({ pod }) => podName(pod)))} share the claim ${claim} and differ in their SELinux labels: from 1.${FIRST_MINOR} they cannot run on one node`,
      remedy: `give them the same seLinuxOptions, or ${OPT_OUT} in all of them`,
    }));
  if (conflicts.length > 0) return conflicts;
  return [
    {
      id: 'selinux-volume-shared',
      severity: 'warning',
      message: `from 1.${FIRST_MINOR}, pods with different SELinux labels cannot share a volume of ${listSome(drivers)} on one node; none that run now do`,
      remedy: `${OPT_OUT} in any pods that will, such as backup pods`,
    },
  ];
}

/** A mount with no label, which is what a privileged pod usually has, differs from every mount with one. */
function conflict(labels: (SeLinuxLabel | undefined)[]): boolean {
  const differ = (values: unknown[]): boolean => new Set(values).size > 1;
  const given = (part: keyof SeLinuxLabel): unknown[] => labels.map((label) => label?.[part]).filter(Boolean);
  return (
    differ(labels.map((label) => label && (label.level ?? ''))) ||
    (['user', 'role', 'type'] as const).some((part) => differ(given(part)))
  );
}
