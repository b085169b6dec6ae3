import { examineCluster } from '../activities/doctor.ts';
import { planUpgrade, type SurveyOptions } from '../activities/survey.ts';
import { loadSettings } from '../config/settings.ts';
import { isOutage, type BelayError } from '../domain/errors.ts';
import type { Finding, PlanReport } from '../domain/plan.ts';
import type { RepairReport } from '../domain/repair-planner.ts';
import type { Access, Spec } from '../domain/spec.ts';
import type { World } from '../domain/world.ts';
import { connectWorld } from '../worker/wiring.ts';
import type { PlanFlags } from './flags.ts';
import { warningLines } from './render/inventory.ts';
import type { Screen } from './render/screen.ts';

/** Every call of a survey has its own deadline. This one is for their sum, over thousands of nodes. */
const SURVEY_TIMEOUT_MS = 60 * 60_000;

export interface Survey<Report = PlanReport> {
  report: Report;
  spec: Spec;
  access: Access;
  /** The API's address. */
  server: string;
}

/** All there is to say of a cluster whose API gives no answer. */
export interface NoSurvey {
  blocker: Finding;
}

export function surveyForUpgrade(flags: PlanFlags, progress: Screen): Promise<Survey | NoSurvey> {
  return surveyCluster(loadSettings(flags), planUpgrade, flags, progress);
}

export function surveyForRepair(
  flags: PlanFlags,
  progress: Screen,
): Promise<Survey<RepairReport> | NoSurvey> {
  const { spec, access } = loadSettings(flags, 'repair');
  // The same belay.yaml may describe an upgrade, which a repair has no part in.
  const repair = { ...spec, to: undefined, runtime: { oci: spec.runtime.oci } };
  return surveyCluster({ spec: repair, access }, examineCluster, flags, progress);
}

async function surveyCluster<Report>(
  { spec, access }: Pick<Survey, 'spec' | 'access'>,
  look: (world: World, spec: Spec, options: SurveyOptions) => Promise<Report>,
  flags: PlanFlags,
  progress: Screen,
): Promise<Survey<Report> | NoSurvey> {
  const connection = await connectWorld(access);
  progress.print(warningLines(connection.warnings, progress.width));
  try {
    const report = await look(connection.open(AbortSignal.timeout(SURVEY_TIMEOUT_MS)), spec, {
      takeOver: flags.takeOver ?? false,
      onProgress: (line) => progress.busy(line),
    });
    // With the context recorded, a later `kubectl config use-context` changes nothing.
    return { report, spec, access: { ...access, context: connection.context }, server: connection.server };
  } catch (error) {
    if (isOutage(error)) return { blocker: outageFinding(error) };
    throw error;
  } finally {
    progress.erase();
    await connection.close();
  }
}

function outageFinding({ kind, message, details }: BelayError): Finding {
  return {
    id: details.id ?? `api-${kind}`,
    severity: 'blocker',
    message: details.seen?.length ? `${message} (${details.seen.join('; ')})` : message,
    remedy: details.remedy ?? 'Check that kubectl reaches the cluster with the same kubeconfig and context.',
  };
}
