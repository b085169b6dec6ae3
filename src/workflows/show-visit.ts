import { setCurrentDetails, upsertMemo, upsertSearchAttributes } from '@temporalio/workflow';
import { STEP_TITLES, STEPS } from '../domain/steps.ts';
import type { VisitMemo } from '../domain/upgrade.ts';
import type { Assignment, Outcome, VisitProgress } from '../domain/visit.ts';
import { outcomeAsMarkdown, searchAttribute } from './web-ui.ts';

export function showStep(progress: VisitProgress, summary: string): void {
  const { step, goingBack } = progress;
  upsertMemo({ progress } satisfies VisitMemo);
  const place = `${goingBack ? 'Going back, step' : 'Step'} ${STEPS.indexOf(step) + 1} of ${STEPS.length}`;
  setCurrentDetails(
    `**${place}: ${STEP_TITLES[step]}.** ${summary}. Its pending activity says what it waits for.`,
  );
}

export function showOutcome({ node }: Assignment, outcome: Outcome): void {
  upsertSearchAttributes([searchAttribute('state', outcome.result)]);
  setCurrentDetails(outcomeAsMarkdown(node.name, outcome));
}
