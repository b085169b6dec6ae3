/** What would break if the nodes of a migration booted with cgroup v2. */
import { workloadOf } from '../drain/empty-dirs.ts';
import type { ClusterState, HostState } from '../facts/cluster-state.ts';
import type { Pod } from '../facts/cluster.ts';
import { BelayError } from '../errors.ts';
import { kubeletSetting, type Conditions } from '../facts/host-conditions.ts';
import type { Finding } from '../findings/finding.ts';
import { listSome } from '../format.ts';
import { groupedBy } from '../group-by.ts';
import { nodesToVisit } from '../operations/upgrade/nodes-to-visit.ts';
import { isOlderOci, type RuntimeName } from '../runtime/runtime.ts';
import { isOlder } from '../version.ts';
import { blocker } from './blocker.ts';

const LEAST_KERNEL = '5.8';
const LEAST_KUBELET = '1.25.0';
const LEAST_RUNC = '1.0.0';
const LEAST_RUNTIME: Record<RuntimeName, string> = {
  containerd: '1.4.0',
  'cri-o': '1.20.0',
  docker: '20.10.0',
};
/** Each controller has a folder of its own only under cgroup v1. */
const V1_FOLDER =
  /^\/sys\/fs\/cgroup\/(blkio|cpu|cpuacct|cpuset|devices|freezer|hugetlb|memory|misc|net_cls|net_prio|perf_event|pids|rdma|systemd|unified)($|[,/])/;
/** The boot loader adds these itself, the migration replaces the hierarchy, and a variable's value is not known. */
const NOT_COMPARED =
  /^(BOOT_IMAGE=|initrd=|root=|rootflags=|r[ow]$|vt\.handoff=|systemd\.unified_cgroup_hierarchy|\$)/;

export function checkCgroupV2(state: ClusterState): Finding[] {
  const nodes = nodesToVisit(state);
  if (nodes.length === 0) return [];
  const names = new Set(nodes.map(({ name }) => name));
  return [
    ...nodes.flatMap(({ name: node, host, error, kubeletVersion }) => {
      if (!host || error) return [];
      const conditions = host.conditions instanceof BelayError ? undefined : host.conditions;
      return [
        ...checkBootLoader(node, host),
        ...checkKernel(conditions?.kernel ?? ''),
        ...checkPrograms(host, kubeletVersion),
        ...checkDriver(host, conditions),
      ].map((finding) => ({ ...finding, node }));
    }),
    ...checkMounts(state.pods.filter(({ node, finished }) => names.has(node) && !finished)),
    {
      id: 'cgroup-v2-workloads',
      severity: 'info',
      message:
        "under cgroup v2, older Java, Node.js and automaxprocs do not see their container's limits, and an out-of-memory kill ends all of a container's processes",
      remedy: 'belay cannot see into images, so try your workloads on one node first, with --limit',
    },
  ];
}

function checkBootLoader(node: string, { pending }: HostState): Finding[] {
  if (!pending?.bootLoader) {
    const message = 'neither grubby nor update-grub writes the boot entry that it has booted';
    const remedy = `leave it out with --limit '!${node}', and give it systemd.unified_cgroup_hierarchy=1 in its image, or with belay run`;
    return [blocker('boot-loader-unsupported', message, remedy)];
  }
  const { running, configured } = pending.bootLoader;
  const onlyIn = (some: string[], others: string[]): string[] =>
    some.filter((word) => !others.includes(word) && !NOT_COMPARED.test(word));
  const diff = [
    ...onlyIn(running, configured).map((word) => `- ${word}`),
    ...onlyIn(configured, running).map((word) => `+ ${word}`),
  ];
  if (diff.length === 0) return [];
  const message =
    "its boot loader's settings differ from the running kernel's arguments, and would take effect too";
  const remedy = 'correct those settings, or try them on their own first';
  return [{ id: 'kernel-arguments-change', severity: 'warning', message, diff, remedy }];
}

function checkKernel(kernel: string): Finding[] {
  const series = /^\d+\.\d+/.exec(kernel)?.[0];
  if (series === undefined || !isOlder(`${series}.0`, `${LEAST_KERNEL}.0`)) return [];
  // Red Hat has carried cgroup v2 back to the 4.18 of its release 8.
  const severity = kernel.includes('.el8') ? 'warning' : 'blocker';
  const message = `Kubernetes asks for kernel ${LEAST_KERNEL} under cgroup v2, and it has ${series}`;
  const remedy = 'upgrade the kernel, unless its vendor supports cgroup v2 on it';
  return [{ id: 'cgroup-v2-unsupported', severity, message, seen: [kernel], remedy }];
}

function checkPrograms({ runtime, setup }: HostState, kubelet: string): Finding[] {
  const { name, versionOnDisk } = runtime;
  const runc = setup.ociOnDisk?.name === 'runc' ? setup.ociOnDisk.version : undefined;
  return [
    isOlder(kubelet, LEAST_KUBELET) && `kubelet ${LEAST_KUBELET}, and it has ${kubelet}`,
    versionOnDisk &&
      isOlder(versionOnDisk, LEAST_RUNTIME[name]) &&
      `${name} ${LEAST_RUNTIME[name]}, and it has ${versionOnDisk}`,
    runc && isOlderOci(runc, LEAST_RUNC) && `runc ${LEAST_RUNC}, and it has ${runc}`,
  ].flatMap((lack) =>
    lack ? blocker('cgroup-v2-unsupported', `cgroup v2 needs ${lack}`, 'upgrade that first') : [],
  );
}

/** Where the kubelet and the runtime differ, `cgroup-driver-mismatch` blocks the plan too. */
function checkDriver({ setup }: HostState, conditions: Conditions | undefined): Finding[] {
  const kubelet = conditions?.kubelet;
  const driver =
    setup.onDisk?.cgroupDriver ??
    (kubelet && (kubeletSetting(kubelet, 'cgroup-driver', 'cgroupDriver') ?? 'cgroupfs'));
  if (driver !== 'cgroupfs') return [];
  const message = 'cgroup v2 needs the systemd cgroup driver, and it has cgroupfs';
  const remedy =
    'change the driver of the kubelet and of the runtime first, on the drained node, as with belay run';
  return [blocker('cgroup-v2-unsupported', message, remedy)];
}

function checkMounts(pods: Pod[]): Finding[] {
  const mounting = pods.filter(({ cgroupMounts }) => cgroupMounts);
  return [...groupedBy(mounting, workloadOf)].map(([subject, own]): Finding => {
    const paths = [...new Set(own.flatMap(({ cgroupMounts = [] }) => cgroupMounts))];
    const lost = paths.filter((path) => V1_FOLDER.test(path));
    return {
      id: 'pod-mounts-cgroups',
      severity: lost.length > 0 ? 'blocker' : 'warning',
      subject,
      message:
        lost.length > 0
          ? `${subject} mounts ${listSome(lost)}, which cgroup v2 does not have`
          : `${subject} mounts ${listSome(paths)}, whose files differ under cgroup v2`,
      remedy: 'make sure that it runs a version that supports cgroup v2',
    };
  });
}
