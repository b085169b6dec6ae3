import { downloadsFor } from '../../../domain/downloads.ts';
import { expected } from '../../../domain/errors.ts';
import { stopsOf } from '../../../domain/hops.ts';
import type { Plan } from '../../../domain/plan.ts';
import { reportOn } from '../../../domain/planner.ts';
import type { Spec } from '../../../domain/spec.ts';
import { isRke, type Survey } from '../../../domain/survey.ts';
import type { World } from '../../../domain/world.ts';
import { withOutlook } from '../../outlook.ts';
import { rehearse } from '../../rehearsal.ts';
import { withRestorers } from '../../restorer.ts';
import { withRuntimeSupply } from '../../runtime-supply.ts';
import type { PlanReport } from '../../../domain/plan/report.ts';
import { surveyCluster, type SurveyOptions } from '../../survey.ts';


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
