import { planUpgrade } from '../activities/survey.ts';
import { loadSettings } from '../config/settings.ts';
import { isOutage, type BelayError } from '../domain/errors.ts';
import type { Finding, PlanReport } from '../domain/plan.ts';
import type { Access, Spec } from '../domain/spec.ts';
import { connectWorld } from '../worker/wiring.ts';
import type { PlanFlags } from './flags.ts';
import type { Screen } from './render/screen.ts';

/** Every call of a survey has its own deadline. This one is for their sum, over thousands of nodes. */
const SURVEY_TIMEOUT_MS = 60 * 60_000;

export interface Survey {
  report: PlanReport;
  spec: Spec;
  access: Access;
  /** The API's address. */
  server: string;
}

/** All there is to say of a cluster whose API gives no answer. */
export interface NoSurvey {
  blocker: Finding;
}

/** Looks at the cluster that the flags name, and changes nothing. */
export async function surveyCluster(flags: PlanFlags, progress: Screen): Promise<Survey | NoSurvey> {
  const { spec, access } = loadSettings(flags);
  const connection = connectWorld(access);
  try {
    const report = await planUpgrade(connection.open(AbortSignal.timeout(SURVEY_TIMEOUT_MS)), spec, {
      takeOver: flags.takeOver ?? false,
      onProgress: (line) => {
        progress.busy(line);
      },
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
