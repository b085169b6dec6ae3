import { randomUUID } from 'node:crypto';
import type { StoredLease } from '../domain/drivers/cluster.ts';
import { BelayError } from '../domain/errors.ts';
import type { Pod, Role } from '../domain/facts/cluster.ts';
import type { ListedBudget } from '../domain/facts/preflight-queries.ts';
import type { RuntimeName } from '../domain/runtime/runtime.ts';
import type { ClusterFeature } from '../domain/proof/cluster-features.ts';
import { SimulatedAddon } from './addons.ts';
import type { LAYOUTS } from './distributions/layouts.ts';
import { Machine } from './machine.ts';
import { KUBELET_CONF, SERVING, type Certificates } from './certificates.ts';

export const COMPONENTS = ['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'];

const LARGEST_WORKLOAD = 100;

export interface SiteShape {
  controlPlanes: number;
  workers: number;
  version: string;
  runtime: { name: RuntimeName; version: string };
  /** etcd's version, where it runs as a host service. */
  hostEtcd?: string;
  /** The default is `plain`. */
  kind?: keyof typeof LAYOUTS;
  /** How long a short job on a node takes. */
  beatMs: number;
}

/** The state of a simulated cluster, which its Hosts and its Cluster share. */
export class Site {
  readonly uid = randomUUID();
  readonly beatMs: number;
  readonly machines = new Map<string, Machine>();
  readonly departed = new Map<string, Machine>();
  /** Every change so far, in order, such as `w1 cordon`. */
  readonly changes: string[] = [];
  readonly addons = new Map<string, SimulatedAddon>();
  readonly budgets: ListedBudget[] = [];
  /** When each controller made its first pod. */
  readonly controllersMadeAtMs = new Map<string, number | undefined>();
  kubeadmVersion: string;
  lease: StoredLease | undefined;
  apiDownUntilMs = 0;
  etcdLeader: string;
  /** While set, no pod that replaces an evicted one becomes ready. */
  holdsReplacements = false;
  /** What lies beside each request for an external CA. */
  externalAnswer: string | undefined;
  /** The CA that has signed the certificate in belay's kubeconfig, if it has one. */
  operatorsCa: string | undefined;

  private readonly podsByNode = new Map<string, Map<string, Pod>>();
  private podsMade = 0;
  readonly features: ClusterFeature[] = [
    { name: 'APIService v1beta1.metrics.k8s.io' },
    { name: 'reading pods' },
  ];
  private nodesMade = 0;

  constructor(readonly shape: SiteShape) {
    const { controlPlanes, workers, version, beatMs } = shape;
    this.beatMs = beatMs;
    this.kubeadmVersion = version;
    this.etcdLeader = `cp${controlPlanes}`;
    for (let number = 1; number <= controlPlanes; number++) this.join(`cp${number}`, 'control-plane');
    for (let number = 1; number <= workers; number++) this.join(`w${number}`, 'worker');
  }

  /** Adds a node on the cluster's original version. */
  join(name: string, role: Role): Machine {
    const record = (change: string): number => this.changes.push(`${name} ${change}`);
    const machine = new Machine(name, role, `${name}.invalid`, this.shape, record);
    machine.createdAtMs = ++this.nodesMade;
    this.machines.set(name, machine);
    this.addPod(name, 'cni', { controller: { kind: 'DaemonSet', name: 'cni' } });
    const group = Math.floor(this.nodesMade / LARGEST_WORKLOAD);
    const controller = { kind: 'ReplicaSet', name: group === 0 ? 'web' : `web-${group}` };
    if (role === 'worker') this.addPod(name, 'web', { controller });
    else for (const component of COMPONENTS) this.addPod(name, component, { mirror: true });
    return machine;
  }

  install(name: string, version: string): SimulatedAddon {
    const addon = new SimulatedAddon(name, version, (change) => this.changes.push(`${name} ${change}`));
    this.addons.set(name, addon);
    return addon;
  }

  /** Removes the Node, and makes its machine unreachable. */
  leave(name: string): void {
    this.machine(name).unreachableUntilMs = Infinity;
    this.departed.set(name, this.machine(name));
    this.machines.delete(name);
    this.podsByNode.delete(name);
  }

  /** Replaces the pod on the worker node with the fewest pods, preferring nodes that belay does not avoid. */
  replace(pod: Pod): void {
    this.removePod(pod);
    if (pod.controller?.kind === 'DaemonSet') {
      this.addPod(pod.node, pod.labels.app ?? '', { controller: pod.controller });
      return;
    }
    const load = ({ name, isAvoided }: Machine): number =>
      (this.podsByNode.get(name)?.size ?? 0) + (isAvoided ? Number.MAX_SAFE_INTEGER / 2 : 0);
    const open = [...this.machines.values()].filter(
      (each) => each.role === 'worker' && !each.unschedulable && each.works,
    );
    const best = open.reduce<Machine | undefined>((a, b) => (a && load(a) <= load(b) ? a : b), undefined);
    const fields = { controller: pod.controller, usesEmptyDir: pod.usesEmptyDir, createdAtMs: Date.now() };
    if (best) this.addPod(best.name, pod.labels.app ?? '', fields);
  }

  /** Whether the machine's kubelet and every API server accept each other's certificates. */
  accepts({ certificates: client }: Machine): boolean {
    const servers = [...this.machines.values()].filter(({ role }) => role === 'control-plane');
    const isTrustedBy = ({ trusts }: Certificates, path: string, { leaves }: Certificates): boolean =>
      leaves.some(
        (leaf) => leaf.path === path && leaf.validToMs > Date.now() && trusts.includes(leaf.issuer ?? ''),
      );
    return servers.every(
      ({ certificates: server }) =>
        isTrustedBy(server, KUBELET_CONF, client) && isTrustedBy(client, SERVING, server),
    );
  }

  machine(name: string): Machine {
    const machine = this.machines.get(name);
    if (!machine) throw new BelayError('blocked', `there is no Node named ${name}`);
    return machine;
  }

  addPod(node: string, app: string, fields: Partial<Pod>): Pod {
    const name = `${app}-${fields.mirror ? node : ++this.podsMade}`;
    const pod: Pod = {
      namespace: app === 'web' ? 'shop' : 'kube-system',
      name,
      uid: name,
      node,
      address: fields.mirror ? undefined : `${name}.invalid`,
      labels: { app },
      mirror: false,
      isProbePod: false,
      finished: false,
      ready: true,
      terminating: false,
      finalizers: [],
      usesEmptyDir: false,
      claims: [],
      containerIds: [name],
      ...fields,
    };
    if (pod.controller && !this.controllersMadeAtMs.has(pod.controller.name))
      this.controllersMadeAtMs.set(pod.controller.name, pod.createdAtMs);
    this.podsByNode.set(node, (this.podsByNode.get(node) ?? new Map<string, Pod>()).set(pod.uid, pod));
    return pod;
  }

  removePod({ node, uid }: Pod): void {
    this.podsByNode.get(node)?.delete(uid);
  }

  get pods(): Pod[] {
    return [...this.machines.keys()].flatMap((name) => this.podsOn(name));
  }

  podsOf(controller: string): Pod[] {
    const own: Pod[] = [];
    for (const pods of this.podsByNode.values())
      for (const pod of pods.values()) if (pod.controller?.name === controller) own.push(this.asSeen(pod));
    return own;
  }

  podsOn(node: string): Pod[] {
    const { name } = this.machine(node);
    return [...(this.podsByNode.get(name)?.values() ?? [])].map((pod) => this.asSeen(pod));
  }

  private asSeen(pod: Pod): Pod {
    const { works, podFailure } = this.machine(pod.node);
    const isHeld = (pod.isProbePod && podFailure.length > 0) || (this.holdsReplacements && pod.createdAtMs);
    return { ...pod, ready: works && !isHeld };
  }
}
