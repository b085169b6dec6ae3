import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import type { V1Node, V1Pod } from '@kubernetes/client-node';
import { criDockerd, hasCrioBundles, publishCrioBundles, requireCrioBundle } from './cache/bundles.ts';
import { publishEtcdReleases } from './cache/etcd-releases.ts';
import { nginxImage, publishPackages, withDocker, withExtras } from './cache/extras.ts';
import { publishDocker, publishRuntimeReleases } from './cache/runtime-releases.ts';
import { etcdImage } from './cache/stacked-etcd.ts';
import { AGENT_TAG, gatherSupplies, PAUSE_TAG, type Supplies } from './cache/supplies.ts';
import { attempt, type CommandOptions, type Outcome, requireSuccess } from './command.ts';
import { saveEvidence } from './evidence.ts';
import { installHostPackages, requireSuitableHost } from './host.ts';
import { buildMachineImages } from './immutable/image.ts';
import { formCluster } from './kubeadm.ts';
import { formKubesprayCluster } from './kubespray/cluster.ts';
import { paths } from './layout.ts';
import { lockExclusively, lockShared, unlock } from './lock.ts';
import { prepareDisk } from './machine/disk.ts';
import { LabNode } from './node.ts';
import { asOperator, createOperator, operatorEnv, operatorExists, startRegistry } from './operator.ts';
import { installFromPackages } from './packages.ts';
import { step } from './progress.ts';
import { formRkeCluster } from './rke/cluster.ts';
import { rkeImages } from './rke/images.ts';
import { installCriDockerd } from './runtime/docker.ts';
import { installRuntime } from './runtime/install.ts';
import { settleAll } from './settle.ts';
import { completeShape, machinesOf, REGISTRY, type Shape } from './shape.ts';
import { tearDown } from './teardown.ts';
import { vmSystem } from './vm/disk.ts';
import { VmNode } from './vm/node.ts';
import { waitFor } from './wait.ts';

export { releaseFiles } from './layout.ts';
export { CONTAINERD, CRIO, CRUN, DOCKER, RUNC, type RuntimeChoice } from './runtime/choice.ts';
export { criDockerd, hasCrioBundles, waitFor };
export type { LabNode, Outcome, Shape };

/** A real cluster on this machine, and the operator's machine beside it. See docs/lab.md. */
export class Lab {
  readonly kubeconfig = paths.kubeconfig;
  readonly sshKey = paths.sshKey;
  readonly knownHosts = paths.knownHosts;
  readonly mirror = paths.mirror;
  readonly pauseImage = `${REGISTRY}/pause:${PAUSE_TAG}`;
  readonly agentImage = `${REGISTRY}/agent:${AGENT_TAG}`;
  readonly shape: Shape;
  /** Control planes first. */
  readonly nodes: LabNode[];
  /** Those, and the machines that run only etcd. */
  readonly machines: LabNode[];

  private constructor(shape: Shape) {
    this.shape = shape;
    this.machines = machinesOf(shape).map((spec) =>
      spec.vm ? new VmNode(spec, spec.vm) : new LabNode(spec),
    );
    this.nodes = this.machines.filter(({ role }) => role !== 'etcd');
  }

  /** Brings up a fresh cluster, in place of whatever an earlier run left. */
  static async up(wanted: Partial<Shape> = {}): Promise<Lab> {
    const lab = new Lab(completeShape(wanted));
    const { version, targets, etcd, runtime, runtimeReleases, kubespray, packages, rke, images } = lab.shape;
    requireSuitableHost();
    if (runtime.name === 'cri-o') requireCrioBundle(runtime.version);
    if (runtime.name === 'docker' && !rke && !criDockerd()) {
      throw new Error('Docker under kubeadm needs BELAY_LAB_BUNDLES to name a folder that has cri-dockerd.');
    }
    lockExclusively();
    try {
      await installHostPackages();
      await tearDown();
      const versions = [...new Set([version, ...targets])];
      const supplies = await gatherSupplies(versions, !rke);
      supplies.imageStores.push(await etcdImage(etcd, supplies.debian));
      if (runtimeReleases) await publishRuntimeReleases(supplies.debian);
      if (runtime.name === 'cri-o') await publishCrioBundles();
      if (kubespray) {
        await publishEtcdReleases(supplies.debian);
        supplies.imageStores.push(await nginxImage(await withExtras(supplies.debian)));
      }
      if (packages) {
        supplies.debian = await withExtras(supplies.debian);
        await publishPackages(supplies.debian, [version, ...targets]);
      }
      if (runtime.name === 'docker') {
        await publishDocker(supplies.debian);
        supplies.debian = await withDocker(supplies.debian);
      }
      if (rke) supplies.imageStores.push(...(await rkeImages(supplies.debian, versions)));
      await lab.start(supplies);
      if (images) await buildMachineImages(await withDocker(supplies.debian), lab.nodes, versions);
    } catch (error) {
      unlock();
      throw error;
    }
    lockShared();
    return lab;
  }

  /** The cluster that is already up. No other process can destroy it while this one lives. */
  static async attach(): Promise<Lab> {
    requireSuitableHost();
    lockShared();
    if (!existsSync(paths.shape) || !operatorExists()) {
      unlock();
      throw new Error('No lab is up. Start one with: npm run lab -- up');
    }
    return new Lab(JSON.parse(await readFile(paths.shape, 'utf8')) as Shape);
  }

  /** Removes the cluster, or the remains of one. The cache, the mirror and evidence stay. */
  static async down(): Promise<void> {
    requireSuitableHost();
    lockExclusively();
    await tearDown().finally(unlock);
  }

  down(): Promise<void> {
    return Lab.down();
  }

  node(name: string): LabNode {
    const node = this.machines.find((each) => each.name === name);
    if (node) return node;
    throw new Error(`The lab has no node "${name}", only ${this.nodes.map((each) => each.name).join(', ')}.`);
  }

  /** Starts a program on the operator's machine. `env` adds to the environment. */
  spawn(command: string, args: string[] = [], options: SpawnOptions = {}): ChildProcess {
    const [program, ...rest] = asOperator([command, ...args]);
    return spawn(program, rest, { ...options, env: operatorEnv(options.env) });
  }

  /** Runs a program on the operator's machine to its end, whatever its status. */
  exec(command: string, args: string[] = [], options: CommandOptions = {}): Promise<Outcome> {
    return attempt(asOperator([command, ...args]), { ...options, env: operatorEnv(options.env) });
  }

  /** Returns kubectl's output, and throws if it fails. Options such as `{ stdin }` go last. */
  async kubectl(...words: string[] | [...string[], CommandOptions]): Promise<string> {
    const all: (string | CommandOptions)[] = words;
    const args = all.filter((word) => typeof word === 'string');
    const options = all.find((word) => typeof word !== 'string');
    return requireSuccess(`kubectl ${args.join(' ')}`, await this.exec('kubectl', args, options));
  }

  /** `kubectl get`, parsed. */
  async get<T>(...args: string[]): Promise<T> {
    return JSON.parse(await this.kubectl('get', ...args, '--output=json')) as T;
  }

  async apply(objects: object | object[]): Promise<void> {
    const list = { apiVersion: 'v1', kind: 'List', items: [objects].flat() };
    await this.kubectl('apply', '--filename=-', { stdin: JSON.stringify(list) });
  }

  /** Waits until every node, as now booted, and every control-plane pod reports Ready. */
  async waitUntilReady(timeoutMs = this.shape.vm ? 420_000 : 180_000): Promise<void> {
    await waitFor('the cluster to be ready', () => this.checkReady(), {
      timeoutMs,
      intervalMs: this.shape.vm ? 3000 : 500,
    });
  }

  /** Saves journals, pods and events where `down` leaves them alone, and says where that is. */
  async keepEvidence(name: string): Promise<string> {
    const folder = await saveEvidence(name, this.machines);
    process.stderr.write(`lab: evidence is in ${folder}\n`);
    return folder;
  }

  private async start({ debian, imageStores }: Supplies): Promise<void> {
    const { nodes, machines, shape } = this;
    const boot = async (node: LabNode) => {
      await prepareDisk(node, { debian, version: shape.version, nodes: machines });
      if (node instanceof VmNode) await node.buildDisk(await vmSystem(debian, shape.vm));
      await node.powerOn();
      await installRuntime(node);
      if (node instanceof VmNode) await node.harden();
      if (shape.runtime.name === 'docker' && !shape.rke) await installCriDockerd(node);
    };
    await createOperator(machines, shape.version);
    try {
      await step('boot the nodes', () => settleAll([startRegistry(imageStores), ...machines.map(boot)]));
      for (const [name, manager] of Object.entries(shape.packages ?? {})) {
        await step(`install with ${manager} on ${name}`, () =>
          installFromPackages(this.node(name), manager, shape.version),
        );
      }
      if (shape.rke) await formRkeCluster(nodes, shape);
      else if (shape.kubespray) await formKubesprayCluster(machines, shape, shape.kubespray.etcd);
      else await formCluster(this.node('cp1'), nodes.slice(1), shape);
      await step('wait until ready', () => this.waitUntilReady());
    } catch (error) {
      await this.keepEvidence('up');
      throw error;
    }
    // Written last and in one piece: `attach` takes it as the sign of a whole cluster.
    await writeFile(`${paths.shape}.new`, JSON.stringify(shape));
    await rename(`${paths.shape}.new`, paths.shape);
  }

  private async checkReady(): Promise<true> {
    const { items } = await this.get<{ items: (V1Node | V1Pod)[] }>('nodes,pods', '--namespace=kube-system');
    const requireReady = (name: string) => {
      const item = items.find((each) => each.metadata?.name === name);
      if (item?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True'))
        return item;
      throw new Error(`${name} is not Ready.`);
    };
    for (const node of this.nodes) {
      const reported = (requireReady(node.name) as V1Node).status?.nodeInfo?.bootID;
      // Ready outlasts a reboot, until the kubelet next reports.
      if (reported !== (await node.run('cat /proc/sys/kernel/random/boot_id'))) {
        throw new Error(`${node.name} has not reported since it booted.`);
      }
      if (node.role !== 'control-plane' || this.shape.rke) continue;
      const etcd = this.shape.kubespray ? [] : ['etcd'];
      for (const part of [...etcd, 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler']) {
        requireReady(`${part}-${node.name}`);
      }
    }
    // Pods are refused until the controller manager has made this.
    await this.kubectl('get', 'serviceaccount', 'default');
    return true;
  }
}
