import { formatDuration } from '../../domain/format.ts';
import type { StepLogEntry } from '../../domain/visit/step-log.ts';
import { describeOutcome } from '../../domain/visit/visit.ts';
import type { PastVisit } from '../upgrades/archive.ts';
import type { Act } from '../upgrades/transcript.ts';
import { timestamp } from './documents.ts';
import { stamped } from './journal.ts';
import { blocks, bold, dim, toned, type Line } from './text.ts';

type LoggedVisit = PastVisit & { acts: Act[] };

/** `note` is the latest progress note of the running step. */
export function logLines(visits: LoggedVisit[], note: string | undefined): Line[] {
  return blocks(
    ...visits.map(({ workflowId, node, journal, acts }) => [
      [bold(workflowId)],
      ...acts.flatMap((act) => actLines(act, note)),
      ...(journal?.outcome ? [[describeOutcome(node, journal.outcome)]] : []),
    ]),
  );
}

function actLines({ title, startedAtMs, endedAtMs, error, entries }: Act, note: string | undefined): Line[] {
  const took =
    endedAtMs === undefined ? `not ended${note ? `: ${note}` : ''}` : formatDuration(endedAtMs - startedAtMs);
  return [
    [...stamped(title, new Date(startedAtMs)), dim(`  (${took})`)],
    ...entries.flatMap(entryLines),
    ...(error ? [[toned('bad', `  ✗ ${error}`)]] : []),
  ];
}

function entryLines({ what, state, log = [] }: StepLogEntry): Line[] {
  return [
    [`  ${what}`, dim(state ? `: ${state}` : '')],
    ...log.map((line) => ['    ', line.startsWith('$ ') ? bold(line) : dim(line)]),
  ];
}

/** Fields may be added, but never renamed or removed. */
export function logsDocument(id: string, node: string, visits: LoggedVisit[]): object {
  return {
    id,
    node,
    visits: visits.map(({ workflowId, goal, journal, acts }) => ({
      workflowId,
      goal,
      result: journal?.outcome?.result,
      steps: acts.map(({ title, startedAtMs, endedAtMs, error, entries }) => ({
        title,
        startedAt: timestamp(startedAtMs),
        endedAt: timestamp(endedAtMs),
        error,
        actions: entries.map(({ what, state, log = [] }) => ({ what, state, log })),
      })),
    })),
  };
}
