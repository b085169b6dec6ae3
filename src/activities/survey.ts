import pLimit from 'p-limit';
import type { ClusterNode, KubeadmSettings } from '../domain/cluster.ts';
import { downloadsFor } from '../domain/downloads.ts';
import { expected } from '../domain/errors.ts';
import { stopsOf } from '../domain/hops.ts';
import type { Host, HostFacts } from '../domain/host.ts';
import { pairUp, warningOf, type SeenHost } from '../domain/pairing.ts';
import type { Plan, PlanReport } from '../domain/plan.ts';
import { reportOn } from '../domain/planner.ts';
import { isChosen } from '../domain/pools.ts';
import type { Spec } from '../domain/spec.ts';
import {
  isPlainlyFinished,
  isRke,
  type EtcdMachine,
  type EtcdView,
  type HostSurvey,
  type Survey,
  type SurveyedNode,
} from '../domain/survey.ts';
import { count } from '../domain/words.ts';
import type { ListedHost, World } from '../domain/world.ts';
import { examine } from './examine.ts';
import { withOutlook } from './outlook.ts';
import { rehearse } from './rehearsal.ts';
import { withRestorers } from './restorer.ts';
import { withRuntimeSupply } from './runtime-supply.ts';

export const HOSTS_AT_ONCE = 50;
/** With one of these, the downloads are of a version that will never be installed. */
const WRONG_VERSION = [
  'downgrade',
  'minor-skipped',
  'control-plane-skew',
  'runtime-unsupported',
  'etcd-hop-unsafe',
  'rke-images-missing',
  'target-unfit',
];

const NO_REHEARSAL = ['upgrade-open', 'wrong-machine', 'layout-unsupported'];

export interface SurveyOptions {
  takeOver: boolean;
  /** Narrows the spec's limit further, by name. */
  only?: string[];
  onProgress: (line: string) => void;
}

/** Looks at the cluster and its nodes, and plans the upgrade. Its rehearsal uses a scratch folder on some nodes. */
export async function planUpgrade(world: World, spec: Spec, options: SurveyOptions): Promise<PlanReport> {
  const seen = await surveyCluster(world, spec, options, 'upgrade');
  const survey = await withRuntimeSupply(world, await withStops(world, await withRke(world, seen)));
  const report = reportOn(survey);
  if (report.findings.some(({ id, ignored }) => WRONG_VERSION.includes(id) && !ignored))
    return reportOn(await withOutlook(world, survey));

  options.onProgress('checking the downloads');
  const [foreseen, downloads] = await Promise.all([
    withOutlook(world, survey),
    tryDownloads(world, report.plan, spec),
  ]);
  const supplied = await withRestorers(world, { ...foreseen, ...downloads }, report.plan);
  // With these there is nothing to try, or another upgrade is at work on the nodes.
  const isMoot =
    supplied.downloadErrors.length > 0 ||
    report.findings.some(({ id, severity }) => severity === 'blocker' && NO_REHEARSAL.includes(id));
  if (isMoot) return reportOn(supplied);

  options.onProgress('trying the new version on one node of each kind');
  return reportOn({ ...supplied, rehearsal: await rehearse(world, supplied, report.plan) });
}

async function withRke({ rke }: World, survey: Survey): Promise<Survey> {
  const { rkeVersion } = survey.spec;
  if (!rke || !isRke(survey)) return survey;
  try {
    const release = rkeVersion === undefined ? undefined : await rke.release(rkeVersion);
    return { ...survey, rke: { settings: rke.settings, release } };
  } catch (error) {
    return { ...survey, downloadErrors: [expected(error)] };
  }
}

/** Asks for the newest release of each minor on the way that nothing else decides. */
async function withStops(world: World, survey: Survey): Promise<Survey> {
  const via = [...(survey.spec.via ?? [])];
  for (const { series } of stopsOf(survey).filter(({ version }) => version === undefined)) {
    try {
      via.push(await world.artifacts.newestPatch(series));
    } catch (error) {
      // That the source has no such release is the skew check's to say.
      const downloadErrors = [expected(error)].filter(({ details }) => details.id !== 'download-missing');
      return { ...survey, spec: { ...survey.spec, via }, downloadErrors };
    }
  }
  return { ...survey, spec: { ...survey.spec, via } };
}

export async function surveyCluster(
  world: World,
  spec: Spec,
  { takeOver, only, onProgress }: SurveyOptions,
  purpose: 'upgrade' | 'repair',
): Promise<Survey> {
  onProgress('reading the cluster');
  const [cluster, kubeadm, lease, listed, pods] = await Promise.all([
    world.cluster.identify(),
    world.cluster.kubeadmSettings(),
    world.cluster.lease.read(),
    world.cluster.nodes.list(),
    world.cluster.pods.list(),
  ]);

  onProgress(`looking at ${count(listed.length, 'node')}`);
  const pairing = world.listedHosts && pairUp(listed, await seeHosts(world, world.listedHosts));
  const unpaired = pairing?.findings ?? [];
  const etcdHosts = new Set(world.listedHosts?.filter(({ runsEtcd }) => runsEtcd).map(({ name }) => name));
  const groups = new Map(world.listedHosts?.map(({ name, groups: own = [] }) => [name, [name, ...own]]));
  const nodes = await pLimit(HOSTS_AT_ONCE).map(listed, (bare): SurveyedNode | Promise<SurveyedNode> => {
    const partner = pairing?.partners.get(bare.name) ?? bare.address;
    const node: SurveyedNode = {
      ...bare,
      inventoryNames: typeof partner === 'string' ? groups.get(partner) : undefined,
    };
    node.isLeftOut = only?.includes(node.name) === false || (spec.limit && !isChosen(spec.limit, node));
    const needsLogin = node.isLeftOut
      ? node.role === 'control-plane'
      : purpose === 'repair' || !isPlainlyFinished(node, spec);
    const runsEtcd = typeof partner === 'string' && etcdHosts.delete(partner);
    const isWanted = node.os === 'linux' && (runsEtcd || needsLogin);
    if (typeof partner === 'string') {
      const paired = { ...node, address: partner };
      if (isWanted) return surveyNode(world, paired, kubeadm, spec);
      return node.os === 'linux' && !node.isLeftOut ? withConditions(world, paired, spec) : paired;
    }
    if (!isWanted) unpaired.push(warningOf(node.name, partner));
    return isWanted ? { ...node, error: partner } : node;
  });
  const etcdMachines = (
    await Promise.all([...etcdHosts].map((name) => surveyEtcdMachine(world, name)))
  ).flat();
  return { spec, takeOver, cluster, kubeadm, lease, nodes, etcdMachines, pods, unpaired, downloadErrors: [] };
}

function seeHosts(world: World, hosts: ListedHost[]): Promise<SeenHost[]> {
  return pLimit(HOSTS_AT_ONCE).map(hosts, async (host): Promise<SeenHost> => {
    try {
      return { ...host, ids: await world.host({ name: host.name, address: host.name }).facts() };
    } catch (error) {
      return { ...host, error: expected(error) };
    }
  });
}

async function surveyNode(
  world: World,
  node: ClusterNode,
  kubeadm: KubeadmSettings | undefined,
  spec: Spec,
): Promise<SurveyedNode> {
  const host = world.host(node, 'survey');
  const isControlPlane = node.role === 'control-plane';
  const byLayout = async (): Promise<Pick<HostSurvey, 'facts' | 'etcd' | 'declared' | 'containers'>> => {
    const [basics, packaged] = await Promise.all([host.facts(), host.packages.inspect()]);
    const facts = { ...basics, ...packaged };
    const { layout } = facts;
    const isDeclared = layout.controlPlane === 'kubespray' && isControlPlane;
    const [etcd, declared, containers] = await Promise.all([
      layout.etcd === 'none' ? undefined : viewEtcd(host, facts),
      isDeclared ? host.controlPlane.declared(kubeadm?.etcdClientFiles ?? []) : undefined,
      layout.controlPlane === 'rke' ? host.containers.list() : undefined,
    ]);
    return { facts, etcd, declared, containers };
  };
  try {
    const [layout, conditions, examination, components, kubeletServer] = await Promise.all([
      byLayout(),
      host.preflight.conditions(spec.kubeadm.patches).catch(expected),
      examine(host),
      isControlPlane ? host.controlPlane.components() : [],
      isControlPlane ? host.controlPlane.kubeletServer() : undefined,
    ]);
    return { ...node, host: { ...examination, ...layout, conditions, components, kubeletServer } };
  } catch (error) {
    return { ...node, error: expected(error) };
  }
}

/** For a node that the plan has no need of, so a failed login blocks nothing. */
async function withConditions(world: World, node: SurveyedNode, spec: Spec): Promise<SurveyedNode> {
  const { preflight } = world.host(node, 'survey');
  return { ...node, conditions: await preflight.conditions(spec.kubeadm.patches).catch(expected) };
}

/** One that gives no answer has its finding from the pairing. */
async function surveyEtcdMachine(world: World, name: string): Promise<EtcdMachine[]> {
  const host = world.host({ name, address: name });
  try {
    const facts = await host.facts();
    return facts.layout.etcd === 'host-service'
      ? [{ name, address: name, facts, etcd: await viewEtcd(host, facts) }]
      : [];
  } catch (error) {
    expected(error);
    return [];
  }
}

async function viewEtcd(host: Host, { layout }: HostFacts): Promise<EtcdView> {
  const [members, service] = await Promise.all([
    host.etcd.members(),
    layout.etcd === 'host-service' ? host.etcdUnit.inspect() : undefined,
  ]);
  const isRestored = layout.etcd === 'static-pod' || layout.etcd === 'host-service';
  const runs = members.some(({ isOwn, version }) => isOwn && version !== undefined);
  return { members, service, tools: isRestored && runs ? await host.etcd.tools() : undefined };
}

async function tryDownloads(
  world: World,
  plan: Plan,
  spec: Spec,
): Promise<Pick<Survey, 'downloadErrors' | 'checksums'>> {
  const downloads = plan.profiles.flatMap((profile) => downloadsFor(profile, spec));
  const distinct = new Map(downloads.map(([, download]) => [download.url, download]));
  const checksums = new Map<string, string>();
  const results = await Promise.allSettled(
    [...distinct].map(async ([url, download]) =>
      checksums.set(url, (await world.artifacts.fetch(download)).sha256),
    ),
  );
  const downloadErrors = results.flatMap((result) =>
    result.status === 'rejected' ? [expected(result.reason)] : [],
  );
  return { downloadErrors, checksums };
}
