// The keys, their choices, their flags and most defaults come from the code. Only what a key means is written here.
import { accessOptions, planOptions } from '../../src/client/flags.ts';
import { settingsOf } from '../../src/config/saved-plan.ts';
import { jsonSchema } from '../../src/config/schema.ts';
import { flagFor } from '../../src/config/sources.ts';
import { CLUSTER_POINTS } from '../../src/domain/integrations/integrations.ts';
import { DEFAULT_SPEC } from '../../src/domain/spec.ts';
import { formatDuration } from '../../src/domain/format.ts';
import { code, table } from './markdown.ts';

interface Schema {
  properties?: Record<string, Schema>;
  enum?: unknown[];
}

/** The second text is the default, for a key that DEFAULT_SPEC leaves out. */
// prettier-ignore
const MEANINGS: Record<string, [meaning: string, byDefault?: string]> = {
  version: ['The format of this file.', '`1`'],
  name: ["[The cluster's name](#the-clusters-name), of at most 63 characters.", 'from the kubeconfig'],
  to: ['The Kubernetes version: `1.34.3`, `1.34` for its newest patch, or `v1.24.9-rancher1-1`.'],
  via: ['The releases to pass through on [several hops](../guides/several-minors.md).', 'the newest of each minor'],
  betweenHops: ['Whether to wait for `belay resume` between hops.', '`wait`'],
  'etcd.version': ['The version of [host etcd](../guides/etcd.md#host-etcd).'],
  'etcd.snapshot': ['Whether to take an etcd snapshot. Without one, there is no `belay restore`.', '`true`'],
  'runtime.version': ['The [version](../guides/runtime.md#choose-a-version) of containerd, CRI-O or Docker.', 'none; CRI-O follows Kubernetes'],
  'runtime.source': ['[Where a packaged runtime comes from](../guides/runtime.md#choose-between-packages-and-archives).'],
  'runtime.sha256': ["The SHA-256 of the runtime's archive. Docker publishes none.", 'from the checksum file'],
  'runtime.static': ["Whether to install containerd's static build, which needs no glibc.", '[where needed](downloads.md#runtime-releases)'],
  'runtime.oci': ['`runc` or `crun`. With a version, as in `runc@1.3.0`, belay installs that release.', 'each node keeps its own'],
  'runtime.ociSha256': ["The SHA-256 of that release's file. crun publishes none.", 'from the checksum file'],
  'image.command': ['The command that stages the new image on an [immutable node](../guides/immutable-nodes.md).'],
  'image.backCommand': ['The command that goes back to the old image.'],
  rke: ["[RKE1's binary](../guides/rke1.md#where-the-images-come-from), which lists each version's images.", '`rke` on `PATH`'],
  reboot: ['When to [reboot](../guides/runtime.md#reboot-the-nodes) a node.'],
  kubeconfig: ['One path, or several joined by `:`.', '`$KUBECONFIG`, then `~/.kube/config`'],
  context: ["The kubeconfig's context.", 'the current one'],
  inventory: ['An [inventory](../guides/inventory.md), or a list of them.'],
  'ssh.user': ["The [SSH user](../guides/ssh.md). Any but root needs sudo, or on RKE1 Docker's socket.", '`root`'],
  'ssh.port': ['The SSH port.', '`22`'],
  'ssh.key': ['The path of a private key.', 'the agent, then `~/.ssh/id_*`'],
  'ssh.passphraseEnv': ["The variable that holds the key's passphrase."],
  'ssh.passphraseFile': ["The file that holds the key's passphrase."],
  'ssh.config': ['The path of an ssh_config file, or `none`.', '`~/.ssh/config`, then `/etc/ssh/ssh_config`'],
  'ssh.knownHosts': ['The path of a known_hosts file. It replaces both default files.', '`~/.ssh/known_hosts` and `/etc/ssh/ssh_known_hosts`'],
  'ssh.loginTimeout': ['How long one login may take.', '`2m`'],
  'sudo.passwordEnv': ["The variable that holds sudo's password."],
  'sudo.passwordFile': ["The file that holds sudo's password."],
  mirror: ['A [mirror](downloads.md#mirrors): a folder that exists, or an http or https URL.', 'the official sites'],
  checksums: ['A folder or https URL with the [checksum files](downloads.md#checksums).', 'the mirror, unless that is http'],
  downloadOnNodes: ['With `false`, the Temporal worker sends every file to the nodes.', '`true`'],
  maxUnavailable: ['How many nodes may be [unavailable](../guides/pace.md#upgrade-several-nodes-at-once) at once: 1 to 1000, or a percentage.'],
  maxUnavailablePer: ['The same for each value of a label, as `LABEL: N`.'],
  maxFailures: ['How many [failed worker nodes](../guides/pace.md#go-on-past-failed-nodes) to skip.', '`0`'],
  limit: ['[Which nodes](../guides/pace.md#choose-the-nodes-and-their-order) to upgrade.', 'all'],
  poolOrder: ['The pools of worker nodes, in the order in which they go.'],
  controlPlaneSoak: ['How long the new control plane [can be rolled back](../guides/soak.md), in each hop.'],
  soak: ['How long to watch each [canary node](../guides/pace.md#watch-a-canary-node-first).'],
  windows: ['[Maintenance windows](../guides/pace.md#keep-to-maintenance-windows).', 'any time'],
  'approval.drain': ['Which nodes wait for [approval](../guides/pace.md#approve-nodes) before their drain.', '`none`'],
  'approval.uncordon': ['Which nodes wait for approval before their uncordon.', '`none`'],
  newNodes: ['What to do with [worker nodes that join](../guides/pace.md#nodes-that-join-or-leave).', '`upgrade`; `leave` with `--plan`'],
  'hooks.beforeDrain': ["[Hooks](../guides/hooks.md#hooks) that run before a node's first change."],
  'hooks.afterDrain': ['Hooks that run once a node is drained.'],
  'hooks.afterUpgrade': ['Hooks that run once a node is proved.'],
  'hooks.afterUncordon': ['Hooks that run once a node is in service again.'],
  gates: ['[Health gates](../guides/hooks.md#health-gates) that must pass before each node.'],
  ...forCluster('clusterHooks', 'Hooks'),
  ...forCluster('clusterGates', 'Health gates'),
  addons: ['By name: the [ranges of an addon, and its upgrade](../guides/addons.md#settings).'],
  notify: ['[Webhooks](../guides/watch.md#get-notified).'],
  ignore: ['The ids of [blockers to override](../guides/review-a-plan.md#clear-a-blocker).'],
  'drain.deleteUnmanagedPods': ['Whether to evict pods that no controller would bring back. Otherwise they block.'],
  'drain.deleteEmptyDirData': ['Whether to delete [emptyDir data](../guides/drains.md#a-pod-has-emptydir-data) that the plan did not name.', '`false`'],
  'drain.gracePeriod': ['The grace period of evicted pods.', "each pod's own"],
  'drain.whenBlocked': ['What to do when [a budget holds a pod](../guides/drains.md#a-poddisruptionbudget-holds-a-pod).', '`wait`'],
  'drain.skipForPatch': ['Whether a patch release [needs no drain](../guides/drains.md#skip-the-drain-for-a-patch-release).', '`false`'],
  'drain.steer': ['Whether to [steer evicted pods](../guides/drains.md#where-evicted-pods-go) to upgraded nodes.', '`true`'],
  'kubeadm.patches': ['A folder of kubeadm patches, as an absolute path on the nodes.', "none, or Kubespray's"],
  'kubeadm.ignorePreflightErrors': ['kubeadm checks to ignore, such as `[Swap, NumCPU]`. belay refuses `all`.'],
  'deadlines.stage': ["Downloading, copying and checking one node's new files."],
  'deadlines.gate': ['Waiting until the cluster can spare the node.'],
  'deadlines.baseline': ['Recording what works on the node, and backing up its files.'],
  'deadlines.etcdSnapshot': ['Saving an etcd snapshot, and copying it off the node.'],
  'deadlines.kubeadm': ['Running `kubeadm upgrade`.'],
  'deadlines.drain': ["Evicting the node's pods, until their volumes are detached."],
  'deadlines.budget': ['A drain that budgets hold still, before `drain.whenBlocked` acts.'],
  'deadlines.overstay': ['Pods that outlast their grace period [on a broken node](../guides/repair.md#draining-a-broken-node).'],
  'deadlines.stopKubelet': ['Stopping the kubelet.'],
  'deadlines.swapRuntime': ['Removing the pods that depend on the runtime, stopping it, and replacing its files.'],
  'deadlines.runtime': ["Waiting for the runtime's first CRI answer."],
  'deadlines.startKubelet': ['Installing and starting the kubelet.'],
  'deadlines.prove': ['Proving the node healthy.'],
  'deadlines.uncordon': ['Returning the node to service.'],
  'deadlines.workloads': ['Waiting for evicted workloads, for the rollouts of CoreDNS and kube-proxy, and for one run of Helm.'],
  'deadlines.health': ['Waiting until the health gates pass.'],
  'deadlines.hook': ['Running a hook that has no `deadline` of its own.'],
  'deadlines.reboot': ['Waiting for a node to come back from a reboot.'],
  'deadlines.mend': ['Proving a node after a remedy that stopped no container.'],
  'deadlines.packages': ["Waiting for the package manager's lock, or installing packages and starting the kubelet."],
  'deadlines.certificates': ["Issuing a node's certificates, or installing them with their restarts."],
  'deadlines.updates': ["Installing a node's updates, in `belay patch`."],
  'deadlines.command': ['Running the command of `belay run` on one node.'],
  'deadlines.containers': ["Replacing the containers of RKE1's control plane, until they are healthy."],
  'deadlines.image': ['Running the command that stages a machine image, or goes back.'],
  'deadlines.etcd': ['Restarting or proving an etcd member that is not a static pod.'],
  'deadlines.restore': ['Stopping or starting one host in a restore.'],
  'deadlines.examine': ['Running the probe pods of `belay doctor`, or one that a proof starts on a node in service.'],
  'deadlines.cleanup': ["Removing belay's files from one node or its marks from the cluster, or delivering a notice."],
  'deadlines.unreachable': ["One step's total wait for an API or a node that gives no answer."],
  'deadlines.guard': ['A silent Temporal worker, before the [guard](nodes.md#the-guard) starts a stopped kubelet.'],
  pollInterval: ['The pause between two polls of a node or the API.'],
  settle: ['How long containers must stay healthy in [the proof](proof.md).'],
};

const DEADLINES = 'deadlines.';

export function settingParts(): Record<string, string> {
  const keys = keysOf(jsonSchema() as Schema);
  const unknown = Object.keys(MEANINGS).filter((key) => !keys.has(key));
  if (unknown.length > 0) throw new Error(`belay.yaml has no such keys: ${unknown.join(', ')}`);

  const deadlines = [...keys].filter(([key]) => key.startsWith(DEADLINES));
  const others = [...keys].filter(([key]) => !key.startsWith(DEADLINES));
  return {
    keys: table(
      ['Key', 'Flag', 'Default', 'Meaning'],
      others.map(([key, schema]) => [code(key), flagOf(key), defaultOf(key), meaningOf(key, schema)]),
    ),
    deadlines: table(
      ['Key', 'Default', 'The time allowed for'],
      deadlines.map(([key, schema]) => [
        code(key.slice(DEADLINES.length)),
        defaultOf(key),
        meaningOf(key, schema),
      ]),
    ),
  };
}

/** By their dotted names. */
function keysOf({ properties = {} }: Schema, prefix = ''): Map<string, Schema> {
  return new Map(
    Object.entries(properties).flatMap(([name, schema]) =>
      schema.properties ? [...keysOf(schema, `${prefix}${name}.`)] : [[prefix + name, schema] as const],
    ),
  );
}

function flagOf(key: string): string {
  const flag = flagFor(key.split('.'));
  return [...planOptions, ...accessOptions].some(({ long }) => long === flag) ? code(flag) : '';
}

function defaultOf(key: string): string {
  const value = key
    .split('.')
    .reduce((tree, name) => (tree as Record<string, unknown> | undefined)?.[name], settingsOf(DEFAULT_SPEC));
  if (value === undefined) return MEANINGS[key]?.[1] ?? 'none';
  if (typeof value !== 'string') return code(JSON.stringify(value));
  const ms = Number(/^(\d+)ms$/.exec(value)?.[1]);
  return code(ms >= 1000 ? formatDuration(ms) : value);
}

function meaningOf(key: string, schema: Schema): string {
  const meaning = MEANINGS[key]?.[0];
  if (!meaning) throw new Error(`say what ${key} means, in test/docs/settings.ts`);
  return schema.enum ? `${meaning} One of ${schema.enum.map(String).map(code).join(', ')}.` : meaning;
}

function forCluster(key: string, what: string): Record<string, [string]> {
  const meaning = `[${what} for the whole cluster](../guides/hooks.md#for-the-whole-cluster), at that point.`;
  return Object.fromEntries(CLUSTER_POINTS.map((point) => [`${key}.${point}`, [meaning]]));
}
