/** A copy of a control plane of static pods, and of its etcd. Its shell is in the units beside this file. */
import { z } from 'zod';
import { relevantLines } from '../../../domain/diagnosis/evidence.ts';
import type { StageImageProgram } from '../../../domain/drivers/copy.ts';
import { BelayError } from '../../../domain/errors.ts';
import {
  failsToday,
  requireFairWait,
  snapshotError,
  type ObjectChange,
  type ProgramFailure,
  type UnreadableKind,
} from '../../../domain/facts/copy.ts';
import { isOlder, versionOfImage } from '../../../domain/version.ts';
import { nameOf, type Kind } from '../../kubernetes/kinds.ts';
import { quote } from '../../ssh/quote.ts';
import { processOf } from '../cri/cri.ts';
import { NodeApi } from '../node-api.ts';
import type { Remote } from '../remote.ts';
import { decoded, flag, lines, text } from '../shapes.ts';
import { runningContainers } from '../static-pods/static-pods.ts';
import { changesSince, revisionOf } from './changes.ts';
import { readHostEtcd } from './host-etcd.ts';
import { listKinds, readAll, unstableKindsInUse } from './kinds.ts';
import { launchOf, type Launch } from './manifest.ts';
import { addMarkers } from './markers.ts';
import { logOf, poll, startComponent, statusOf } from './programs.ts';

/** A quarter of the minute after which the copy ends by itself. */
const KEEP_EVERY_MS = 15_000;
const RESTORE_MS = 10 * 60_000;
const CONTROLLERS_MS = 5 * 60_000;
const WEBHOOKS = ['validatingwebhookconfigurations', 'mutatingwebhookconfigurations'];

/** Opens the copy's unit in the scratch folder of `remote`, and ends it after the work. */
export async function withCopy<Result>(
  remote: Remote,
  stage: StageImageProgram,
  work: (copy: Copy) => Promise<Result>,
): Promise<Result> {
  const manifests = await remote.ask(['read_manifests'], z.record(z.string(), decoded));
  const service = manifests.etcd === undefined ? await readHostEtcd(remote) : undefined;
  const copy = new Copy(
    remote,
    stage,
    { ...manifests, ...(service && { etcd: service.manifest }) },
    service?.pid,
  );
  const { kibibytes } = await remote.ask(['inspect_store'], z.object({ kibibytes: text }));
  await remote.call(['open_copy', kibibytes], { what: 'making room for the copy' });
  // An upload may take longer than that minute. If the copy has ended, the work's next call says so.
  const keeping = setInterval(() => void remote.call(['keep_copy']).catch(() => undefined), KEEP_EVERY_MS);
  try {
    return await work(copy);
  } finally {
    clearInterval(keeping);
    await remote.call(['close_copy']);
  }
}

export class Copy {
  readonly api: NodeApi;
  /** How each component runs on the node. */
  private readonly real: Map<string, Launch>;
  private readonly started = new Set<string>();
  /** How long each component of today took to come up on the copy. */
  private readonly todayMs = new Map<string, number>();
  private before = { revision: '', unstableKinds: [] as Kind[] };

  constructor(
    private readonly remote: Remote,
    private readonly stage: StageImageProgram,
    manifests: Record<string, string>,
    /** Set if etcd is a host service. */
    private readonly etcdPid?: number,
  ) {
    this.real = new Map(
      Object.entries(manifests).map(([name, manifest]) => [name, launchOf(name, manifest)]),
    );
    this.api = new NodeApi(remote, new URL(this.realOf('kube-apiserver').address).origin, 'ask_copy');
  }

  realOf(component: string): Launch {
    const launch = this.real.get(component);
    if (!launch) throw new BelayError('undecided', `${component} is no static pod on this node`);
    return launch;
  }

  /** Call this once the root named `node` has the node's files. */
  async start(): Promise<ProgramFailure | undefined> {
    await this.restore();
    const failure = (await this.startReal('etcd')) ?? (await this.startReal('kube-apiserver'));
    if (failure) return failure;
    // Webhooks are outside the copy, and one that fails closed would refuse every write.
    await this.api.askEach(WEBHOOKS, (plural) => ({
      url: `/apis/admissionregistration.k8s.io/v1/${plural}`,
      method: 'DELETE',
    }));
    return undefined;
  }

  /** Notes the state with which `changes` and `unreadable` compare. */
  async markBefore(): Promise<void> {
    const unstableKinds = await unstableKindsInUse(this.api, await listKinds(this.api));
    this.before = { revision: await revisionOf(this.api), unstableKinds };
  }

  /** Does what the kubelet does with a new manifest. A failure counts only if today's manifest works in the copy. */
  async replace(component: string, manifest: string): Promise<ProgramFailure | undefined> {
    const launch = launchOf(component, manifest);
    const isNew = launch.image !== this.realOf(component).image;
    await (isNew ? this.stage(component, launch.image) : this.keepRunningProgram(component));
    const failure = await startComponent(this.remote, this.api, launch, isNew ? 'target' : 'running');
    this.started.add(component);
    if (!failure) return undefined;
    const alsoToday = !this.todayMs.has(component) && (await this.startReal(component));
    if (alsoToday) throw failsToday(alsoToday);
    requireFairWait(failure, this.todayMs.get(component) ?? 0);
    return failure;
  }

  async unreadable(): Promise<UnreadableKind[]> {
    const kinds = await listKinds(this.api);
    const gone = this.before.unstableKinds.filter(
      (old) => !kinds.some((kind) => nameOf(kind) === nameOf(old)),
    );
    return [
      ...(await readAll(this.api, kinds)),
      ...gone.map((kind): UnreadableKind => ({
        resource: nameOf(kind),
        why: 'not-served',
        said: `they were served as ${kind.group}/${kind.version}`,
      })),
    ];
  }

  async changes(): Promise<ObjectChange[]> {
    const { remote, api } = this;
    // Its manifest has not changed if the node was already upgraded.
    const failure =
      !this.started.has('kube-controller-manager') && (await this.startReal('kube-controller-manager'));
    if (failure) throw failsToday(failure);
    const haveCaughtUp = await addMarkers(api);
    const look = async (): Promise<boolean | undefined> => {
      if (await haveCaughtUp()) return true;
      return (await statusOf(remote, 'kube-controller-manager')) === undefined ? undefined : false;
    };
    if (!(await poll(remote, CONTROLLERS_MS, look))) {
      const seen = relevantLines(await logOf(remote, 'kube-controller-manager'));
      throw new BelayError('undecided', "the copy's controllers did not catch up", { seen });
    }
    const store = {
      endpoint: this.realOf('etcd').flag('advertise-client-urls')?.split(',')[0] ?? '',
      prefix: this.realOf('kube-apiserver').flag('etcd-prefix')?.replace(/\/$/, '') ?? '/registry',
    };
    return changesSince(this.before.revision, { remote, api, store, kinds: await listKinds(api) });
  }

  private async restore(): Promise<void> {
    const { remote } = this;
    const etcd = this.realOf('etcd');
    const { hasEtcdutl, line } = await remote.ask(
      ['snapshot_for_copy'],
      z.object({ hasEtcdutl: flag.optional(), line: lines }),
    );
    if (hasEtcdutl === undefined) throw snapshotError(line);
    // From 3.6 etcdctl restores nothing, and some images have no etcdutl.
    const needsRelease = !hasEtcdutl && !isOlder(versionOfImage(etcd.image) ?? '3.6.0', '3.6.0');
    if (needsRelease) await this.stage('etcd', etcd.image);
    const [name = '', peers = ''] = [etcd.flag('name'), etcd.flag('initial-advertise-peer-urls')];
    const cluster = peers
      .split(',')
      .map((url) => `${name}=${url}`)
      .join();
    const words = [
      'ETCDCTL_API=3',
      '/program',
      'snapshot',
      'restore',
      '/snapshot',
      '--data-dir=/data/restored',
    ];
    const member = [
      `--name=${name}`,
      `--initial-advertise-peer-urls=${peers}`,
      `--initial-cluster=${cluster}`,
    ];
    await remote.call(['restore_for_copy', needsRelease ? 'target' : 'running'], {
      input: quote([...words, ...member]),
    });
    if ((await poll(remote, RESTORE_MS, () => statusOf(remote, 'restorer'))) !== 0) {
      const seen = relevantLines(await logOf(remote, 'restorer'));
      throw new BelayError('undecided', "etcd's snapshot was not restored", { seen });
    }
    await remote.call(['adopt_restored']);
  }

  private async startReal(component: string): Promise<ProgramFailure | undefined> {
    await this.keepRunningProgram(component);
    this.started.add(component);
    const began = performance.now();
    const failure = await startComponent(this.remote, this.api, this.realOf(component), 'running');
    this.todayMs.set(component, performance.now() - began);
    return failure;
  }

  private async keepRunningProgram(component: string): Promise<void> {
    const containerId = (await runningContainers(this.remote)).containers.get(component);
    const ofService = component === 'etcd' ? this.etcdPid : undefined;
    const pid = ofService ?? (containerId && (await processOf(this.remote, containerId)));
    if (!pid) throw new BelayError('undecided', `${component} is not running on this node`);
    await this.remote.call(['keep_running_program', component, String(pid)]);
  }
}
