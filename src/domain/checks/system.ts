import { plannedKubeletOf } from '../distributions/index.ts';
import { isOn, kubeletSetting } from '../facts/host-conditions.ts';
import type { Finding } from '../findings/finding.ts';
import { formatDuration } from '../format.ts';
import { kubernetesFilesOf, plannedRuntimeOf, replacesSystem, runsKubeadm } from '../plan/node-plan.ts';
import { ignoresPreflightCheck } from '../spec.ts';
import { isOlder, minorOf } from '../version.ts';
import { blocker } from './blocker.ts';
import type { PlannedNode } from './planned-node.ts';

const LEAST_KERNEL = '4.19.0';
const NOTABLE_SKEW_MS = 30_000;
/** kubeadm dates a new certificate back by this much. */
const HARMFUL_SKEW_MS = 5 * 60_000;
const PASS_OVER = 'set kubeadm.ignorePreflightErrors: [SystemVerification] in belay.yaml';

/** Checks what the new version requires of the operating system. Skipped if the node boots a new machine image. */
export function checkSystem(planned: PlannedNode): Finding[] {
  if (replacesSystem(planned.nodePlan)) return [];
  return [checkKernel, checkCgroups, checkPackageLock, checkFapolicyd].flatMap((check) => check(planned));
}

function verifiesSystem({ nodePlan, spec }: PlannedNode): boolean {
  return runsKubeadm(nodePlan) && !ignoresPreflightCheck(spec, 'SystemVerification');
}

function checkKernel(planned: PlannedNode): Finding[] {
  const { name, conditions, nodePlan } = planned;
  const series = /^\d+\.\d+/.exec(conditions.kernel)?.[0];
  const isOld = series !== undefined && isOlder(`${series}.0`, LEAST_KERNEL);
  if (!isOld || minorOf(nodePlan.kubeletTo) < 32 || !verifiesSystem(planned)) return [];
  const isRefused = minorOf(nodePlan.kubeletTo) < 34;
  const message = `kubeadm ${nodePlan.kubeletTo} ${isRefused ? 'refuses' : 'does not support'} its kernel ${series}`;
  const remedy = `upgrade the kernel; or, where its vendor supports it as Red Hat does 4.18, ${PASS_OVER}`;
  return [
    {
      id: 'kernel-too-old',
      severity: isRefused ? 'blocker' : 'warning',
      node: name,
      message,
      remedy,
      seen: [conditions.kernel],
    },
  ];
}

function checkCgroups(planned: PlannedNode): Finding[] {
  const { name, facts, nodePlan } = planned;
  const kubelet = facts.cgroupVersion === 1 && plannedKubeletOf(planned);
  if (!kubelet) return [];
  const isNew = minorOf(nodePlan.kubeletTo) >= 35;
  const fails = isOn(kubeletSetting(kubelet, 'fail-cgroupv1', 'failCgroupV1'), isNew);
  if (!fails && !(isNew && verifiesSystem(planned))) return [];
  const message = `it has cgroup v1, which ${fails ? 'the kubelet' : 'kubeadm'} ${nodePlan.kubeletTo} refuses`;
  const remedy = `move it to cgroup v2 first, with belay migrate cgroup-v2; or set failCgroupV1: false for the kubelet, and ${PASS_OVER}`;
  return [blocker('cgroup-v1-refused', message, remedy, name)];
}

function checkPackageLock({ name: node, conditions, nodePlan }: PlannedNode): Finding[] {
  const holder = conditions.packageLockHolder;
  const manager = (kubernetesFilesOf(nodePlan)?.packages ?? plannedRuntimeOf(nodePlan)?.packages)?.manager;
  if (holder === undefined || !manager) return [];
  const message = `another program holds the lock of ${manager}, and its visit would wait for that`;
  const remedy = 'let it finish, or see why it does not: ps -fp PROCESS';
  return [{ id: 'package-manager-locked', severity: 'warning', node, message, seen: [holder], remedy }];
}

/** fapolicyd lets root's trusted programs start any other, so only an unpackaged runtime fails, at its shim. */
function checkFapolicyd({ name: node, conditions, nodePlan }: PlannedNode): Finding[] {
  const runtime = plannedRuntimeOf(nodePlan);
  const programs = kubernetesFilesOf(nodePlan)?.programs ?? [];
  const bringsRuntime =
    runtime && ((runtime.installs && !runtime.packages) || runtime.ociVersion !== undefined);
  if (conditions.fapolicydReadsFiles === false && bringsRuntime) {
    const message = `fapolicyd reads no trust file, so belay cannot make it trust the new programs of ${runtime.name}`;
    const remedy = 'add file to the trust list in /etc/fapolicyd/fapolicyd.conf; systemctl restart fapolicyd';
    return [blocker('fapolicyd-reads-no-files', message, remedy, node)];
  }
  if (!conditions.fapolicydReadsFiles || (programs.length === 0 && !runtime?.installs && !bringsRuntime))
    return [];
  const message = 'fapolicyd runs, so belay writes the programs that it brings into its trust files';
  const remedy = 'if another tool manages those files, give it the new entries afterwards';
  return [{ id: 'fapolicyd-trust-changes', severity: 'info', node, message, remedy }];
}

/** Compares each node's clock with the median node's, since the clock of belay's own machine may be wrong. */
export function checkClocks(plannedNodes: PlannedNode[]): Finding[] {
  const median = (side: 0 | 1): number =>
    plannedNodes.map(({ conditions }) => conditions.aheadMs[side]).sort((a, b) => a - b)[
      (plannedNodes.length - 1) >> 1
    ] ?? 0;
  const [earliest, latest] = [median(0), median(1)];
  return plannedNodes.flatMap(
    ({
      name: node,
      conditions: {
        aheadMs: [least, most],
      },
    }): Finding[] => {
      const skewMs = Math.max(least - latest, earliest - most);
      if (skewMs < NOTABLE_SKEW_MS) return [];
      return [
        {
          id: 'clock-skew',
          severity: skewMs < HARMFUL_SKEW_MS ? 'warning' : 'blocker',
          node,
          message: `its clock is ${least > latest ? 'ahead of' : 'behind'} the others', so new certificates and leases may be seen as invalid`,
          seen: [`by at least ${formatDuration(skewMs)}`],
          remedy: 'timedatectl set-ntp true; timedatectl status',
        },
      ];
    },
  );
}
