import { examineCluster } from '../activities/doctor.ts';
import { planRestore } from '../activities/restore-survey.ts';
import type { SurveyOptions } from '../activities/survey.ts';
import { withAllowance, withFullTarget } from '../activities/target.ts';
import type { Problem } from '../config/problems.ts';
import { readSavedPlan, type SavedPlan } from '../config/saved-plan.ts';
import { loadSettings } from '../config/settings.ts';
import { readSources, type Sources } from '../config/sources.ts';
import { checkAgainstSaved, replacedLists, upgradeOnly, withPathsOfFile } from '../config/unused.ts';
import { requireSomeReboot } from '../domain/checks/unused-settings.ts';
import type { ClusterIdentity } from '../domain/cluster.ts';
import type { Artifacts } from '../domain/downloads.ts';
import { BelayError, isOutage } from '../domain/errors.ts';
import type { RepairReport } from '../domain/repair-planner.ts';
import type { RestoreReport } from '../domain/restore-planner.ts';
import { driftFrom, reviewedCrio, withReviewedJumps, withReviewedLoss } from '../domain/saved-plan.ts';
import type { Access, RolloutPolicy, Spec } from '../domain/spec.ts';
import type { World } from '../domain/world.ts';
import { connectWorld } from '../worker/wiring.ts';
import type { PlanFlags, UpgradeFlags } from './flags.ts';
import { warningLines } from './render/inventory.ts';
import type { Screen } from './render/screen.ts';
import type { Finding } from '../domain/findings/finding.ts';
import type { PlanReport } from '../domain/plan/report.ts';
import { planUpgrade } from '../activities/operations/upgrade/plan.ts';

/** Every call of a survey has its own deadline. This one is for their sum, over thousands of nodes. */
const SURVEY_TIMEOUT_MS = 60 * 60_000;

/** The same belay.yaml may describe an upgrade, which a repair or a restore has no part in. */
const NO_TARGET = {
  to: undefined,
  rkeVersion: undefined,
  etcd: undefined,
  image: undefined,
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
  newNodes: undefined,
} satisfies Partial<Spec> & Record<keyof RolloutPolicy, undefined>;

export interface Survey<Report = PlanReport> {
  report: Report;
  spec: Spec;
  access: Access;
  /** The API's address. */
  server: string;
}

/** All there is to say where the API gives no answer, or the target cannot be found. */
export interface NoSurvey {
  blocker: Finding;
}

export async function surveyForUpgrade(
  flags: UpgradeFlags,
  progress: Screen,
  sources = readSources(flags),
): Promise<Survey | NoSurvey> {
  if (flags.plan !== undefined)
    return surveyForSavedPlan(readSavedPlan(flags.plan), flags, progress, sources);

  const settings = loadSettings(flags, 'upgrade', sources);
  warn(replacedLists(sources), progress);
  const survey = await connectAndLook(settings, planUpgrade, flags, progress);
  // Taking over with no node to visit is the way to free the Lease.
  if ('report' in survey && flags.reboot !== undefined && !flags.takeOver) requireSomeReboot(survey.report);
  return survey;
}

/** What runs is planned afresh from the saved settings, so the file is never trusted with a node's address. */
async function surveyForSavedPlan(
  saved: SavedPlan,
  flags: UpgradeFlags,
  progress: Screen,
  sources: Sources,
): Promise<Survey | NoSurvey> {
  const { spec: given, access } = loadSettings(flags, 'saved', sources);
  // Nobody has reviewed a node that joins later.
  const spec: Spec = {
    newNodes: 'leave',
    ...withPathsOfFile(sources, saved),
    name: given.name ?? saved.spec.name,
  };
  warn([...replacedLists(sources), ...checkAgainstSaved(sources, { ...saved, spec })], progress);
  const survey = await connectAndLook(
    { spec, access },
    (world, ...rest) => planUpgrade(withReviewedCrio(world, saved), ...rest),
    flags,
    progress,
  );
  if (!('report' in survey)) return survey;
  const report = withReviewedJumps(withReviewedLoss(saved, survey.report));
  report.findings.unshift(...driftFrom(saved, report));
  return { ...survey, report };
}

export function surveyForRepair(
  flags: PlanFlags,
  progress: Screen,
): Promise<Survey<RepairReport> | NoSurvey> {
  const { spec, access } = settingsFor('repair', flags, progress);
  const repair = { ...spec, ...NO_TARGET, runtime: { oci: spec.runtime.oci } };
  return connectAndLook({ spec: repair, access }, examineCluster, flags, progress);
}

export function surveyForRestore(
  id: string | undefined,
  flags: PlanFlags,
  progress: Screen,
): Promise<Survey<RestoreReport> | NoSurvey> {
  const { spec, access } = settingsFor('restore', flags, progress);
  const restore = { ...spec, ...NO_TARGET, runtime: {}, reboot: 'never' as const };
  return connectAndLook(
    { spec: restore, access },
    async (world, _, options) => {
      // Its plan has the name that the cluster had when the snapshot was taken, as the API may be down.
      const report = await planRestore(world, id, options);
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
): Pick<Survey, 'spec' | 'access'> {
  const sources = readSources(flags);
  const settings = loadSettings(flags, purpose, sources);
  warn([...replacedLists(sources), ...upgradeOnly(sources, `a ${purpose}`)], progress);
  return settings;
}

function warn(problems: Problem[], progress: Screen): void {
  progress.print(warningLines(problems, progress.width));
}

async function connectAndLook<Report>(
  { spec: asked, access }: Pick<Survey, 'spec' | 'access'>,
  look: (world: World, spec: Spec, options: SurveyOptions) => Promise<Report>,
  flags: PlanFlags,
  progress: Screen,
): Promise<Survey<Report> | NoSurvey> {
  const connection = await connectWorld(access);
  warn(connection.warnings, progress);
  try {
    const world = withName(connection.open(AbortSignal.timeout(SURVEY_TIMEOUT_MS)), asked.name);
    const spec = await withAllowance(world.cluster, await withFullTarget(world.artifacts, asked));
    const report = await look(world, spec, {
      takeOver: flags.takeOver ?? false,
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

function withReviewedCrio(world: World, saved: SavedPlan): World {
  const { artifacts } = world;
  const newestPatch: Artifacts['newestPatch'] = async (series, product) =>
    (product === 'cri-o' ? reviewedCrio(saved, series) : undefined) ?? artifacts.newestPatch(series, product);
  return { ...world, artifacts: { ...artifacts, newestPatch } };
}

function withName(world: World, name: string | undefined): World {
  const { cluster } = world;
  return { ...world, cluster: { ...cluster, identify: async () => named(await cluster.identify(), name) } };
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
