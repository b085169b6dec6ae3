import { setCurrentDetails, upsertMemo, upsertSearchAttributes } from '@temporalio/workflow';
import type { VisitMemo } from '../../domain/rollout/workflow.ts';
import type { StepLog } from '../../domain/visit/step-log.ts';
import type { Assignment, Journal, Outcome, VisitProgress } from '../../domain/visit/visit.ts';
import { asText, outcomeAsMarkdown, searchAttribute, stepInWords } from '../web-ui.ts';

const MAX_DELETED_NAMED = 100;

/** Publishes a visit: for the CLI, for reports, and for the Web UI. */
export class VisitDisplay {
  readonly journal: Journal = { steps: [], cordons: [], evicted: 0, deleted: [] };

  showStep(progress: VisitProgress, summary: string): void {
    const { journal } = this;
    const last = journal.steps.at(-1);
    const isSame = (key: keyof VisitProgress): boolean => last?.[key] === progress[key];
    if (!isSame('step') || !isSame('goingBack') || !isSame('remedy')) journal.steps.push(progress);
    upsertMemo({ progress, journal } satisfies VisitMemo);
    const pointer = progress.step === 'approval' ? '' : ' Its pending activity says what it waits for.';
    setCurrentDetails(`**${stepInWords(progress)}.** ${asText(summary)}.${pointer}`);
  }

  showOutcome({ node, keepsJournal }: Assignment, outcome: Outcome): void {
    if (keepsJournal) upsertMemo({ journal: { ...this.journal, outcome } } satisfies VisitMemo);
    upsertSearchAttributes([searchAttribute('state', outcome.result)]);
    setCurrentDetails(outcomeAsMarkdown(node.name, outcome));
  }

  noteCordon(isCordoned: boolean): void {
    const open = this.journal.cordons.find(({ toMs }) => toMs === undefined);
    if (isCordoned && !open) this.journal.cordons.push({ fromMs: Date.now() });
    if (!isCordoned && open) open.toMs = Date.now();
  }

  noteStepLog({ evicted = 0, deleted = [] }: StepLog): void {
    this.journal.evicted += evicted;
    this.journal.deleted = [...this.journal.deleted, ...deleted].slice(0, MAX_DELETED_NAMED);
  }
}
