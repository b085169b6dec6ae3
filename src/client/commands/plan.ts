import { hasBlockers } from '../../domain/plan.ts';
import { EXIT } from '../exit.ts';
import type { PlanFlags } from '../flags.ts';
import { findingsDocument, planDocument } from '../render/documents.ts';
import { blockerLines, planLines } from '../render/plan.ts';
import { Output } from '../render/screen.ts';
import { surveyForUpgrade } from '../survey.ts';

export async function run(flags: PlanFlags): Promise<number> {
  const output = new Output(flags);
  const survey = await surveyForUpgrade(flags, output.progress);
  if ('blocker' in survey) {
    output.result(findingsDocument([survey.blocker]), blockerLines(survey.blocker, output.screen.width));
    return EXIT.blocked;
  }
  const { report, spec, server } = survey;
  output.result(planDocument(report, spec), planLines(report, spec, server, output.screen.width));
  return hasBlockers(report) ? EXIT.blocked : EXIT.done;
}
