import type { InspectOptions } from '../activities/facts/cluster-state.ts';
import { planMaintenance } from '../activities/operations/maintenance/plan.ts';
import { examineCluster } from '../activities/operations/repair/plan.ts';
import { planRestore } from '../activities/operations/restore/plan.ts';
import { planUpgrade } from '../activities/operations/upgrade/plan.ts';
import { withMaxUnavailable, withFullTarget } from '../activities/plan/target.ts';
import { badInput, type InputProblem } from '../config/problems.ts';
import { readSavedPlan, type SavedPlan } from '../config/saved-plan.ts';
import { loadSettings } from '../config/settings.ts';
import { inOrder, readSources, type Sources } from '../config/sources.ts';
import { checkAgainstSaved, replacedLists, unfollowedSafeguards, withPathsOfFile } from '../config/unused.ts';
import type { Artifacts } from '../domain/artifacts/downloads.ts';
import { requireSomeReboot } from '../domain/checks/unused-settings.ts';
import { NO_RELEASE } from '../domain/distributions/settings.ts';
import type { Drivers } from '../domain/drivers/index.ts';
import { BelayError, isOutage } from '../domain/errors.ts';
import type { ClusterIdentity } from '../domain/facts/cluster.ts';
import type { Finding } from '../domain/findings/finding.ts';
import { commandOf, type Purpose } from '../domain/operations/index.ts';
import type { Maintenance } from '../domain/operations/maintenance/maintenance.ts';
import type { RepairReport } from '../domain/operations/repair/planner.ts';
import type { RestoreReport } from '../domain/operations/restore/planner.ts';
import type { PlanReport } from '../domain/plan/report.ts';
import { driftFrom, reviewedCrio, withReviewedJumps, withReviewedLoss } from '../domain/plan/saved-plan.ts';
import { DEFAULT_SPEC, type Access, type RolloutPolicy, type Spec } from '../domain/spec.ts';
import { abortAfter } from '../files/timeout.ts';
import { connectDrivers } from '../worker/wiring.ts';
import type { PlanFlags, UpgradeFlags } from './flags.ts';
import type { Screen } from './render/screen.ts';
import { warningLines } from './render/warnings.ts';

/** The limit for the whole inspection, which may cover thousands of nodes. Each call also has its own deadline. */
const INSPECT_TIMEOUT_MS = 60 * 60_000;

/** Clears the settings of belay.yaml that only an upgrade uses. */
const NO_VERSIONS = {
  to: undefined,
  via: undefined,
  ...NO_RELEASE,
  etcd: undefined,
  image: undefined,
  controlPlaneSoakMs: undefined,
  addons: undefined,
  newNodes: undefined,
} satisfies Partial<Spec>;

/** A repair or a restore has no rollout policy either. */
const NO_TARGET = {
  ...NO_VERSIONS,
  ignore: undefined,
  maxUnavailablePer: undefined,
  maxFailures: undefined,
  limit: undefined,
  poolOrder: undefined,
  soakMs: undefined,
  windows: undefined,
  approval: undefined,
  hooks: undefined,
  gates: undefined,
  clusterHooks: undefined,
  clusterGates: undefined,
} satisfies Partial<Spec> & Record<keyof RolloutPolicy, undefined>;

export interface Planning<Report = PlanReport> {
  report: Report;
  spec: Spec;
  access: Access;
  /** The API's address. */
  server: string;
  /** Set if it comes from a saved plan. */
  planDigest?: string;
}

/** The result when no plan can be made: the API server does not answer, or the target version is not found. */
export interface PlanningBlocked {
  blocker: Finding;
}

export async function prepareUpgrade(
  flags: UpgradeFlags,
  progress: Screen,
  sources = readSources(flags),
): Promise<Planning | PlanningBlocked> {
  if (flags.plan !== undefined) return prepareSavedPlan(flags.plan, 'upgrade', flags, progress, sources);

  const settings = loadSettings(flags, 'upgrade', sources);
  warn(replacedLists(sources), progress);
  const planning = await connectAndLook(settings, planUpgrade, flags, progress);
  // Skip this check with --take-over, which frees the Lease even when there is no node to visit.
  if ('report' in planning && flags.reboot !== undefined && !flags.takeOver)
    requireSomeReboot(planning.report);
  return planning;
}

/** `reboot` is the command's own default, for when neither a flag nor belay.yaml says. */
export async function prepareMaintenance(
  maintenance: Maintenance,
  reboot: Spec['reboot'],
  flags: UpgradeFlags,
  progress: Screen,
  sources: Sources,
): Promise<Planning | PlanningBlocked> {
  if (flags.plan !== undefined)
    return prepareSavedPlan(flags.plan, maintenance.kind, flags, progress, sources);

  const { spec: given, access } = loadSettings(flags, maintenance.kind, sources);
  warn(replacedLists(sources), progress);
  const asked = inOrder(sources).findLast(({ given }) => given.reboot)?.given.reboot;
  const spec = {
    ...given,
    ...NO_VERSIONS,
    runtime: DEFAULT_SPEC.runtime,
    maintenance,
    reboot: ['patch', 'run'].includes(maintenance.kind) ? (asked ?? reboot) : reboot,
  };
  return withoutPolicyIfDown(await connectAndLook({ spec, access }, planMaintenance, flags, progress));
}

/** A cluster whose certificates have expired must not wait for a window, or for a gate that needs it. */
function withoutPolicyIfDown(planning: Planning | PlanningBlocked): Planning | PlanningBlocked {
  const isDown = 'report' in planning && planning.report.findings.some(({ id }) => id === 'renewal-over-ssh');
  return isDown ? { ...planning, spec: { ...planning.spec, ...NO_TARGET } } : planning;
}

/** Plans again from the saved settings, so a node's address never comes from the file. */
async function prepareSavedPlan(
  path: string,
  purpose: Purpose,
  flags: UpgradeFlags,
  progress: Screen,
  sources: Sources,
): Promise<Planning | PlanningBlocked> {
  const saved = readSavedPlan(path);
  const { maintenance } = saved.spec;
  const own = maintenance?.kind ?? 'upgrade';
  if (own !== purpose) {
    const cause = `is a plan of belay ${commandOf(own)}`;
    throw badInput([{ where: path, cause, remedy: `Run it with belay ${commandOf(own)} --plan.` }]);
  }
  const { spec: given, access } = loadSettings(flags, maintenance?.kind ?? 'saved', sources);
  // By default, leave out nodes that join later: nobody reviewed them.
  const spec: Spec = {
    newNodes: 'leave',
    ...withPathsOfFile(sources, saved),
    name: given.name ?? saved.spec.name,
  };
  warn([...replacedLists(sources), ...checkAgainstSaved(sources, { ...saved, spec })], progress);
  const planning = await connectAndLook(
    { spec, access },
    maintenance
      ? planMaintenance
      : (drivers, ...rest) => planUpgrade(withReviewedCrio(drivers, saved), ...rest),
    // Its author has seen that rehearsal, and `driftFrom` blocks a plan that no longer holds.
    { ...flags, rehearsal: false },
    progress,
  );
  if (!('report' in planning)) return planning;
  const report = withReviewedJumps(withReviewedLoss(saved, planning.report));
  report.findings.unshift(...driftFrom(saved, report));
  return withoutPolicyIfDown({ ...planning, report, planDigest: saved.digest });
}

export function prepareRepair(
  flags: PlanFlags,
  progress: Screen,
): Promise<Planning<RepairReport> | PlanningBlocked> {
  const { spec, access } = settingsFor('repair', flags, progress);
  const repair = { ...spec, ...NO_TARGET, runtime: { oci: spec.runtime.oci } };
  return connectAndLook({ spec: repair, access }, examineCluster, flags, progress);
}

export function prepareRestore(
  id: string | undefined,
  flags: PlanFlags,
  progress: Screen,
): Promise<Planning<RestoreReport> | PlanningBlocked> {
  const { spec, access } = settingsFor('restore', flags, progress);
  const restore = { ...spec, ...NO_TARGET, runtime: {}, reboot: 'never' as const };
  return connectAndLook(
    { spec: restore, access },
    async (drivers, _, options) => {
      // The API may be down, so the plan has the cluster's name from the time of the snapshot, unless one is given.
      const report = await planRestore(drivers, id, options);
      return { ...report, plan: { ...report.plan, cluster: named(report.plan.cluster, spec.name) } };
    },
    flags,
    progress,
  );
}

function settingsFor(
  purpose: 'repair' | 'restore',
  flags: PlanFlags,
  progress: Screen,
): Pick<Planning, 'spec' | 'access'> {
  const sources = readSources(flags);
  const settings = loadSettings(flags, purpose, sources);
  warn([...replacedLists(sources), ...unfollowedSafeguards(sources, `a ${purpose}`)], progress);
  return settings;
}

function warn(problems: InputProblem[], progress: Screen): void {
  progress.print(warningLines(problems, progress.width));
}

async function connectAndLook<Report>(
  { spec: asked, access }: Pick<Planning, 'spec' | 'access'>,
  look: (drivers: Drivers, spec: Spec, options: InspectOptions) => Promise<Report>,
  flags: PlanFlags,
  progress: Screen,
): Promise<Planning<Report> | PlanningBlocked> {
  const connection = await connectDrivers(access);
  warn(connection.warnings, progress);
  try {
    const drivers = withName(connection.open(abortAfter(INSPECT_TIMEOUT_MS)), asked.name);
    const spec = await withMaxUnavailable(drivers.cluster, await withFullTarget(drivers.artifacts, asked));
    const report = await look(drivers, spec, {
      takeOver: flags.takeOver ?? false,
      rehearsesOnCopy: flags.rehearsal,
      onProgress: (line) => progress.busy(line),
    });
    // With the context recorded, a later `kubectl config use-context` changes nothing.
    return { report, spec, access: { ...access, context: connection.context }, server: connection.server };
  } catch (error) {
    const isDownload = error instanceof BelayError && error.details.id?.startsWith('download-');
    if (isOutage(error) || isDownload) return { blocker: findingOf(error) };
    throw error;
  } finally {
    progress.erase();
    await connection.close();
  }
}

function withReviewedCrio(drivers: Drivers, saved: SavedPlan): Drivers {
  const { artifacts } = drivers;
  const newestPatch: Artifacts['newestPatch'] = async (series, product) =>
    (product === 'cri-o' ? reviewedCrio(saved, series) : undefined) ?? artifacts.newestPatch(series, product);
  return { ...drivers, artifacts: { ...artifacts, newestPatch } };
}

function withName(drivers: Drivers, name: string | undefined): Drivers {
  const { cluster } = drivers;
  return { ...drivers, cluster: { ...cluster, identify: async () => named(await cluster.identify(), name) } };
}

function named(cluster: ClusterIdentity, name = cluster.name): ClusterIdentity {
  return { ...cluster, name };
}

function findingOf({ kind, message, details }: BelayError): Finding {
  return {
    id: details.id ?? (kind === 'denied' ? 'api-denied' : 'api-unreachable'),
    severity: 'blocker',
    message: details.seen?.length ? `${message} (${details.seen.join('; ')})` : message,
    remedy: details.remedy ?? 'Check that kubectl reaches the cluster with the same kubeconfig and context.',
  };
}
